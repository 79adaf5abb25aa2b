package query

import "gridis/store"

// Use is a set of ways to use an entry.
type Use uint8

// The uses.
const (
	Writing Use = 1 << iota
	Reading
)

// Policy gives an entry a TTL when it is created, and again at some uses. The zero Policy is none.
type Policy struct {
	RenewedBy    Use
	Milliseconds int64
}

// usage is what the command under way has done to an entry.
type usage struct {
	policy   Policy
	uses     Use
	deadline int64 // that a write must not lose, or 0
	explicit bool  // the command has set the TTL itself
}

// HasPolicies reports whether any keyset has an expiry policy.
func (r *Registry) HasPolicies() bool {
	c := r.catalog.Load()
	return c != nil && len(c.expiring) > 0
}

// RenewsOnRead reports whether any policy needs NoteRead.
func (r *Registry) RenewsOnRead() bool {
	c := r.catalog.Load()
	return c != nil && c.renewsOnRead
}

// Renews reports whether reading a key renews its TTL. It needs RenewsOnRead.
func (r *Registry) Renews(key []byte) bool {
	return r.catalog.Load().policyFor(key).RenewedBy&Reading != 0
}

// NoteRead says that the command under way has returned a key's value. It needs RenewsOnRead, under a lock.
func (r *Registry) NoteRead(tx *store.Tx, key []byte) {
	c := r.catalog.Load()
	if !r.Renews(key) || tx.Store().Follows() || !tx.Locked().Covers(store.ShardOf(key)) {
		return
	}
	if e := tx.Peek(tx.DB(), key); e.Exists() {
		observerOf(tx).usageOf(c, &e).uses |= Reading
	}
}

// ApplyPolicies ends a command: it sets the deadlines that its reads and writes call for. It needs HasPolicies.
func (r *Registry) ApplyPolicies(tx *store.Tx) { observerOf(tx).applyPolicies() }

// policyFor is the shortest of a key's policies. Those of equal length combine.
func (c *catalog) policyFor(key []byte) (shortest Policy) {
	for _, k := range c.expiring {
		switch {
		case !k.Pattern.Includes(key):
		case shortest.Milliseconds == 0 || k.Expiry.Milliseconds < shortest.Milliseconds:
			shortest = k.Expiry
		case k.Expiry.Milliseconds == shortest.Milliseconds:
			shortest.RenewedBy |= k.Expiry.RenewedBy
		}
	}
	return shortest
}

// usageOf is nil for an entry that has no policy.
func (o *observer) usageOf(c *catalog, e *store.Entry) *usage {
	if u := o.used.find(e); u != nil {
		return u
	}
	if policy := c.policyFor(e.Key()); policy.Milliseconds != 0 {
		return o.used.add(e, usage{policy: policy, deadline: e.Deadline()})
	}
	return nil
}

func (o *observer) noteWrite(c *catalog, e *store.Entry, op store.Op, event string) {
	switch u := o.usageOf(c, e); {
	case u == nil, event == store.EventFieldExpired: // the store's doing, and so no use of an entry
	case op == store.OpDeadline:
		u.explicit = true
	case op == store.OpMoveOut, op == store.OpDelete && event != "":
		// Whatever the key holds next is a new entry. A delete with no event is only part of an overwrite.
		*u = usage{policy: u.policy}
	default:
		u.uses |= Writing
	}
}

func (o *observer) applyPolicies() {
	for e, u := range o.used.drain(o.tx) {
		deadline := o.tx.Now() + u.policy.Milliseconds
		switch {
		case u.explicit || !e.Exists():
			continue
		case u.uses&u.policy.RenewedBy != 0:
		case u.uses&Writing == 0:
			continue
		case u.deadline != 0:
			deadline = u.deadline
		}
		if deadline != e.Deadline() {
			e.Renew(deadline)
		}
	}
}
