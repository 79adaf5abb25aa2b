package tenant

import (
	"gridis/store"
	"gridis/tenant/near"
)

// This file is what a tenant does as its shards' leaders change.

// RefreshRoles asks RegistryOptions.Role which shards each tenant may read and write, and applies the answer. Call it
// whenever leadership or the state of the disk changes.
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
	if readable != store.AllShards || t.Store.Led() != store.AllShards { // it would miss another leader's writes, or has
		t.Backlog.End()
	}
	if t.Store.Follows() {
		writable = 0
	}
	t.Store.Lead(readable)
	t.Timers.Lead(writable)
}

// StopServing is called once this member has stopped leading some shards. It waits for the transactions under way,
// and aborts blocked commands. Later writes will happen elsewhere, so WATCHes and tracked keys must be handed on, or forgotten.
func (t *Tenant) StopServing(shards store.Shards) {
	tx := t.Store.NewTx(Background{})
	_ = tx.Lock(shards, nil) // it cannot be interrupted
	tx.Unlock()
	t.Intents.Abandon(shards)
	t.Waiters.abortOn(shards)
}

// LeadershipLost is StopServing with nobody to hand on to. It fails the shards' WATCHes, and invalidates all tracked keys.
func (t *Tenant) LeadershipLost(shards store.Shards) {
	t.StopServing(shards)
	t.Watches.markDirty(shards)
	t.Tracking.Flush()
}

// Near is the tenant's near cache on this member, or nil.
func (t *Tenant) Near() *near.Cache { return t.near.Load() }

// Counts is this member's totals, for a transaction that holds every shard. A read that the near cache answers is a hit.
func (t *Tenant) Counts(tx *store.Tx) store.Counts {
	counts := tx.Counts()
	counts.Hits += t.Near().Stats().Hits
	return counts
}

// SetNear sets the tenant's near cache, or with nil removes it.
func (t *Tenant) SetNear(cache *near.Cache) { t.near.Store(cache) }

// Seed is the hash seed of the tenant's store.
func (t *Tenant) Seed() uint64 { return t.record.Load().Seed }
