package tenant

import "gridis/store"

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
