package tenant

import (
	"time"

	"gridis/store"
	"gridis/tenant/near"
)

// This file is what a tenant does as its shards' leaders change.

// RefreshRoles asks RegistryOptions.Role about every tenant again.
func (r *Registry) RefreshRoles() {
	for _, t := range r.All() {
		r.RefreshRole(t)
	}
}

// RefreshRole is RefreshRoles for one tenant.
func (r *Registry) RefreshRole(t *Tenant) {
	r.roles.Lock()
	defer r.roles.Unlock()
	readable, writable := r.options.Role(t)
	if time.Now().UnixNano() < t.suspendedUntil.Load() {
		readable, writable = 0, 0
	}
	t.Store.Lead(readable)
	t.Timers.Lead(writable)
}

// Suspend has a tenant served by this member no more, for a while. 0 ends that.
func (r *Registry) Suspend(t *Tenant, length time.Duration) {
	t.suspendedUntil.Store(time.Now().Add(length).UnixNano())
	r.RefreshRole(t)
	time.AfterFunc(length+time.Millisecond, func() { r.RefreshRole(t) })
}

// LeadershipLost follows the loss of some shards' leadership. It waits for the transactions
// under way, and then tells those who rely on hearing of changes that they no longer will.
func (t *Tenant) LeadershipLost(shards store.Shards) {
	tx := t.Store.NewTx(Background{})
	_ = tx.Lock(shards, nil) // it cannot be interrupted
	tx.Unlock()
	t.Waiters.abortOn(shards)
	t.Watches.markDirty(shards)
	t.Tracking.Read([]store.Change{{Op: store.OpFlush}}, nil, nil)
}

// Near is the tenant's near cache on this member, or nil.
func (t *Tenant) Near() *near.Cache { return t.near.Load() }

// Counts is this member's totals, for a transaction that holds every shard. A read that the near cache answers is a hit.
func (t *Tenant) Counts(tx *store.Tx) store.Counts {
	counts := tx.Counts()
	counts.Hits += t.Near().Stats().Hits
	return counts
}

// SetNear replaces it.
func (t *Tenant) SetNear(cache *near.Cache) { t.near.Store(cache) }

// Seed is that of the tenant's store.
func (t *Tenant) Seed() uint64 { return t.record.Load().Seed }
