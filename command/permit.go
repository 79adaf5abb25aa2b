package command

import (
	"slices"

	"gridis/tenant/acl"
)

// Channels says which of a command's Args are channels that its user must be allowed.
type Channels uint8

// The choices.
const (
	NoChannels Channels = iota
	FirstChannel
	EveryChannel
	EveryPattern
)

func (ch Channels) in(args [][]byte) [][]byte {
	switch ch {
	case NoChannels:
		return nil
	case FirstChannel:
		return args[:1]
	}
	return args
}

func (a Access) permission() (need acl.Permission) {
	if a.Shows() {
		need = acl.Read
	}
	if a != Inspects && a != Reads && a != Refreshes {
		need |= acl.Write
	}
	return need
}

// Deny returns the most telling reason why a user may not make a request, if there is one.
func Deny(user *acl.User, r Request) (denial acl.Denial, denied bool) {
	if r.Spec.Is(NoAuth) {
		return denial, false
	}
	var telling obstacle
	for _, s := range user.Rights().Selectors() {
		o, found := firstObstacle(s, r)
		if !found {
			return denial, false
		}
		if o.reason > telling.reason || o.reason == telling.reason && o.passed >= telling.passed {
			telling = o
		}
	}
	denial = acl.Denial{Reason: telling.reason, Object: string(telling.name), User: user.Name}
	if denial.Reason == acl.DeniedCommand {
		denial.Object = r.Spec.id
	}
	return denial, true
}

// An obstacle is the first thing in a request that a selector does not allow.
type obstacle struct {
	reason acl.Reason
	name   []byte
	passed int // how many keys or channels the selector allowed before this one
}

func firstObstacle(s *acl.Selector, r Request) (o obstacle, found bool) {
	args := r.Args()
	if !s.AllowsCommand(r.Spec.id, args) {
		return obstacle{reason: acl.DeniedCommand}, true
	}
	for key, declared := range r.Spec.KeysIn(args) {
		if !s.AllowsKey(key, declared.AccessIn(args).permission()) {
			return obstacle{acl.DeniedKey, key, o.passed}, true
		}
		o.passed++
	}
	for i, channel := range r.Spec.Channels.in(args) {
		if !s.AllowsChannel(channel, r.Spec.Channels == EveryPattern) {
			return obstacle{acl.DeniedChannel, channel, i}, true
		}
	}
	return o, false
}

// MayAccess is for a key that a command finds by itself, instead of being given.
// Only the selectors that allow the command count.
func (c *Call) MayAccess(key []byte, access Access) bool {
	rights := c.Caller.Rights()
	return rights.Unrestricted() || slices.ContainsFunc(rights.Selectors(), func(s *acl.Selector) bool {
		return s.AllowsKey(key, access.permission()) && s.AllowsCommand(c.Spec.id, c.Args)
	})
}

// MayAccessEveryKey reports whether MayAccess holds for any key, so that there is no need to ask.
func (c *Call) MayAccessEveryKey(access Access) bool { return c.MayAccessKeysUnder("", access) }

// MayAccessKeysUnder reports whether MayAccess holds for any key that starts with prefix.
func (c *Call) MayAccessKeysUnder(prefix string, access Access) bool {
	return slices.ContainsFunc(c.Caller.Rights().Selectors(), func(s *acl.Selector) bool {
		return s.AllowsKeysUnder(prefix, access.permission()) && s.AllowsCommand(c.Spec.id, c.Args)
	})
}

// MayAccess reports whether the caller's user may do this to a key. Any goroutine may call it.
func (c *Caller) MayAccess(key []byte, access Access) bool {
	rights := c.Rights()
	return rights.Unrestricted() || slices.ContainsFunc(rights.Selectors(), func(s *acl.Selector) bool {
		return s.AllowsKey(key, access.permission())
	})
}
