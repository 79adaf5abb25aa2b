package command

import (
	"slices"
	"time"

	"gridis/query"
	"gridis/query/example"
	"gridis/query/mapevent"
	"gridis/store"
	"gridis/tenant/acl"
)

// MayRead implements event.Viewer, for a subscriber.
func (cl *Client) MayRead(key []byte) bool {
	return cl.subscribesWith(func(s *acl.Selector) bool { return s.AllowsKey(key, acl.Read) })
}

// MayReadAll implements event.Viewer, for a subscriber.
func (cl *Client) MayReadAll() bool {
	return cl.subscribesWith(func(s *acl.Selector) bool { return s.AllowsEveryKey(acl.Read) })
}

// subscribesWith tests only the selectors that allow subscribing: the keys of any other are for its own commands.
func (cl *Client) subscribesWith(allows func(*acl.Selector) bool) bool {
	return slices.ContainsFunc(cl.rights().Selectors(), func(s *acl.Selector) bool {
		return allows(s) && (s.AllowsSome("subscribe") || s.AllowsSome("psubscribe"))
	})
}

// User implements event.Viewer, for a command that shows events.
func (c *Call) User() string { return c.Client.User() }

// MayRead implements event.Viewer.
func (c *Call) MayRead(key []byte) bool { return c.MayAccess(key, Reads) }

// MayReadAll implements event.Viewer.
func (c *Call) MayReadAll() bool { return c.MayAccessEveryKey(Reads) }

// MayUseChannel is MayAccess for a channel that the command finds by itself.
func (c *Call) MayUseChannel(channel []byte) bool {
	return slices.ContainsFunc(c.Client.rights().Selectors(), func(s *acl.Selector) bool {
		return s.AllowsChannel(channel, false) && s.AllowsCommand(c.Spec.id, c.Args)
	})
}

// MapChannel reads the name of a keyset's channel, or of a continuous query's, and finds the keyset.
func (c *Call) MapChannel(name []byte) (*mapevent.Channel, *query.Keyset, error) {
	settings := c.Engine.Settings()
	c.Tx.Work(len(name) / 4)
	channel, err := mapevent.ParseChannel(name, example.Rules{MaxBytes: settings.ExampleBytes, MaxDepth: settings.ExampleDepth})
	if err != nil {
		return nil, nil, err
	}
	keyset, err := c.Tenant.Keysets.Named(channel.Keyset)
	return channel, keyset, err
}

// Shows holds the reply back until commit succeeds, for what a command reads under no shard's lock.
func (c *Call) Shows(commit *store.Commit) { c.Client.awaited = c.Client.awaited.Later(commit) }

// HandOver says that the command is about to wait or run long, by other means than its Tx.
func (c *Call) HandOver() { host{c.Client}.HandOver() }

// Signal describes a command that waits for something other than keys.
type Signal struct {
	Timeout time.Duration // 0 is for ever
	// Watch has wake called, from any goroutine, once another try is worth it. stop forgets it.
	Watch func(wake func()) (stop func())
	// Try runs on the command's own goroutine, and must not reply.
	Try func() (done bool, err error)
}

// AwaitSignal blocks a command that holds no locks and has replied nothing, until
// a try succeeds or the time is up. A nested command times out at once.
func (c *Call) AwaitSignal(s Signal) error {
	if c.Nested() {
		return nil
	}
	if c.Tenant.Monitors.Any() {
		c.showMonitors()
	}
	took, patience := c.Client.suspendMeter(c), NewPatience(s.Timeout)
	c.replyStart = 0 // the earlier replies are about to leave
	for {
		b := newBlocked(c, Wait{Timeout: s.Timeout}, took)
		if err := b.parkUntilWoken(s.Watch); err == errTimedOut {
			return nil
		} else if err != nil {
			return err
		}
		done, err := false, c.stillPermits()
		if err == nil {
			done, err = s.Try()
		}
		var waits bool
		if s.Timeout, waits = patience.Left(); done || !waits || err != nil {
			b.end(err)
			return err
		}
	}
}

func (b *blocked) parkUntilWoken(watch func(wake func()) (stop func())) error {
	b.enqueue()
	stop := watch(func() {
		if b.waiters.Cancel(&b.waiter) {
			b.outcome <- nil
		}
	})
	defer stop()
	return b.park()
}
