package command

import (
	"slices"

	"gridis/query"
	"gridis/query/example"
	"gridis/query/mapevent"
	"gridis/tenant/acl"
)

// MayRead implements event.Viewer, for a subscriber.
func (c *Caller) MayRead(key []byte) bool {
	return c.subscribesWith(func(s *acl.Selector) bool { return s.AllowsKey(key, acl.Read) })
}

// MayReadAll implements event.Viewer, for a subscriber.
func (c *Caller) MayReadAll() bool {
	return c.subscribesWith(func(s *acl.Selector) bool { return s.AllowsEveryKey(acl.Read) })
}

// subscribesWith reports whether a selector that allows subscribing passes a test.
// The key patterns of other selectors give no right to hear events.
func (c *Caller) subscribesWith(allows func(*acl.Selector) bool) bool {
	return slices.ContainsFunc(c.Rights().Selectors(), func(s *acl.Selector) bool {
		return allows(s) && (s.AllowsSome("subscribe") || s.AllowsSome("psubscribe"))
	})
}

// User implements event.Viewer, for a command that shows events.
func (c *Call) User() string { return c.Caller.User() }

// MayRead implements event.Viewer.
func (c *Call) MayRead(key []byte) bool { return c.MayAccess(key, Reads) }

// MayReadAll implements event.Viewer.
func (c *Call) MayReadAll() bool { return c.MayAccessEveryKey(Reads) }

// MayUseChannel is MayAccess for a channel that the command finds by itself.
func (c *Call) MayUseChannel(channel []byte) bool {
	return slices.ContainsFunc(c.Caller.Rights().Selectors(), func(s *acl.Selector) bool {
		return s.AllowsChannel(channel, false) && s.AllowsCommand(c.Spec.id, c.Args)
	})
}

// MapChannel reads the name of a keyset's channel, or of a continuous query's, and finds the keyset.
func (c *Call) MapChannel(name []byte) (*mapevent.Channel, *query.Keyset, error) {
	settings := c.Instance.Settings()
	c.Tx.Work(len(name) / 4)
	channel, err := mapevent.ParseChannel(name, &c.Tenant.Keysets, example.Rules{MaxBytes: settings.ExampleBytes, MaxDepth: settings.ExampleDepth})
	if err != nil {
		return nil, nil, err
	}
	keyset, err := c.Tenant.Keysets.Named(channel.Keyset)
	return channel, keyset, err
}
