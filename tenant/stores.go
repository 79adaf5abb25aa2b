package tenant

import (
	"maps"
	"slices"

	"gridis/pubsub/journal"
	"gridis/query"
	"gridis/scheduler"
	"gridis/scripting"
	"gridis/store"
	"gridis/tenant/acl"
	"gridis/tenant/upstream"
)

// Stores gives persistence and replication access to the tenants' stores. It implements batch.Stores.
type Stores struct{ registry *Registry }

// Stores is the store of every tenant.
func (r *Registry) Stores() Stores { return Stores{r} }

// All begins with the default tenant's.
func (s Stores) All() []*store.Store {
	stores := []*store.Store{s.registry.operator.Store}
	for _, t := range s.registry.All() {
		if !t.IsDefault() {
			stores = append(stores, t.Store)
		}
	}
	return stores
}

// Numbered returns nil if there is no such tenant.
func (s Stores) Numbered(number uint64) *store.Store {
	if t := s.registry.Numbered(number); t != nil {
		return t.Store
	}
	return nil
}

// keepDefinitions registers with a new tenant's store each sort of data that is stored besides keys.
func (r *Registry) keepDefinitions(t *Tenant) {
	if t.IsDefault() {
		t.Store.Keep(store.Sort{Name: Sort, Shared: true, Essential: true, Definitions: r})
	}
	t.Store.Keep(store.Sort{Name: acl.Sort, Shared: true, Portable: true, Definitions: t.Users})
	t.Store.Keep(store.Sort{Name: query.Sort, Shared: true, Portable: true, Definitions: &t.Keysets})
	code := t.Lua.Definitions()
	for _, name := range slices.Sorted(maps.Keys(code)) {
		t.Store.Keep(store.Sort{Name: name, Shared: true, Portable: scripting.IsPortable(name), Definitions: code[name]})
	}
	t.Store.Keep(store.Sort{Name: scheduler.Sort, Portable: true, Definitions: t.Timers, Frozen: t.Timers.Frozen, Wipe: t.Timers.Wipe})
	t.Store.Keep(store.Sort{Name: journal.HeaderSort, Shared: true, Portable: true, Definitions: t.Journals.Headers()})
	t.Store.Keep(store.Sort{Name: journal.Sort, Portable: true, Definitions: t.Journals, Frozen: t.Journals.Frozen, Wipe: t.Journals.Wipe})
	t.Upstream.Changed = func() { r.RefreshRole(t) }
	t.Store.Keep(store.Sort{Name: upstream.Sort, Shared: true, Essential: true, Definitions: &t.Upstream})
	t.Store.Keep(t.Marks.KeptIn(t.Store))
	t.Keysets.KeepClaims(t.Store)
	t.Replies.Open(t.Store, "once")
	for _, sort := range t.Intents.Sorts() {
		t.Store.Keep(sort)
	}
}
