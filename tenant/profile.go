package tenant

import (
	"encoding/json"
	"fmt"
	"iter"
	"maps"

	"gridis/store"
)

// Sort names the definitions that store tenants. They are in the default tenant's store.
const Sort = "tenant"

// Profile is the quotas, eviction policy and placement that the operators have given a tenant. A limit of 0 is none.
type Profile struct {
	MaxMemory  int64
	Policy     string // "" leaves it to the setting
	MaxClients int64
	MaxOps     int64
	Placement  Placement
	NearCache  int64
}

// Placement is how a cluster divides a tenant's shards among its partitions.
type Placement string

// The values.
const (
	Auto   Placement = "auto"   // in one partition at first, and in more as its members run short of memory
	Whole  Placement = "whole"  // in one
	Spread Placement = "spread" // a shard in each
)

// Origin is where a tenant's shards were before any moved. The partitions' logs record the moves.
type Origin struct {
	Spread bool
	// PlacedAt is only in directories of version 1, which placed an empty tenant anew. It is the generation of the
	// cluster's definitions when that last happened. Log entries with an earlier stamp are skipped for this tenant.
	PlacedAt uint64 `json:",omitempty"`
}

// record is a tenant as it is stored. Once shared it is never changed.
type record struct {
	Profile
	Origin
	Number uint64
	Seed   uint64
	// FirstHash is of the password that the tenant was made with. It holds until
	// the tenant stores a default user, so making a tenant is a single change.
	FirstHash string `json:",omitempty"`
	// LastNumber, in the default tenant's record, is the highest that any tenant has had.
	LastNumber uint64 `json:",omitempty"`
}

// Profile returns the tenant's current profile.
func (t *Tenant) Profile() Profile { return t.record.Load().Profile }

// Number names the tenant for good: no other has had it, or will. The default tenant's is 0.
func (t *Tenant) Number() uint64 { return t.record.Load().Number }

// Seed is the hash seed of the tenant's store.
func (t *Tenant) Seed() uint64 { return t.record.Load().Seed }

func (t *Tenant) applyPolicy() {
	if policy, err := store.ParsePolicy(t.Profile().Policy); err == nil {
		t.Store.SetPolicy(policy)
	}
}

// Origin returns where the tenant's shards began.
func (t *Tenant) Origin() Origin { return t.record.Load().Origin }

// ResetOrigins has every tenant begin as its profile asks, in a cluster that is about to be founded.
func (r *Registry) ResetOrigins(tx *store.Tx) {
	for _, t := range r.All() {
		rec := *t.record.Load()
		rec.Origin = Origin{Spread: rec.Placement == Spread}
		tx.Define(Sort, t.Name, rec.encode())
		r.applyRecord(t, &rec)
	}
}

func (r *record) encode() []byte {
	encoded, _ := json.Marshal(r) // numbers and ASCII cannot fail
	return encoded
}

// DroppedBy returns a test of whether a tenant has been dropped, by the stored records of all that there are.
func DroppedBy(records [][]byte) (isDropped func(number uint64) bool, err error) {
	exists, last := map[uint64]bool{0: true}, uint64(0)
	for _, value := range records {
		var rec record
		if err := json.Unmarshal(value, &rec); err != nil {
			return nil, fmt.Errorf("a tenant's record: %w", err)
		}
		exists[rec.Number], last = true, max(last, rec.LastNumber)
	}
	return func(number uint64) bool { return number <= last && !exists[number] }, nil
}

// Restore implements store.Definitions. The default tenant's own record must come before its keys.
func (r *Registry) Restore(tx *store.Tx, name string, value []byte) error {
	t := r.Find(name)
	if len(value) == 0 {
		if t != nil && !t.IsDefault() {
			r.remove(t)
		}
		return nil
	}
	rec := new(record)
	if err := json.Unmarshal(value, rec); err != nil {
		return fmt.Errorf("tenant '%s': %w", name, err)
	}
	if rec.Placement == "" { // version 1 had only the origin
		rec.Placement = Whole
		if rec.Spread {
			rec.Placement = Spread
		}
	}
	switch {
	case t == nil:
		r.add(name, rec)
	case t.IsDefault() && rec.Seed != tx.Seed() && !tx.Reseed(rec.Seed):
		rec.Seed = tx.Seed()
		r.applyRecord(t, rec)
	case t.Number() == rec.Number:
		r.applyRecord(t, rec)
	default:
		r.remove(t)
		r.add(name, rec)
	}
	return nil
}

// Stored implements store.Definitions.
func (r *Registry) Stored() iter.Seq2[string, []byte] {
	stored := map[string][]byte{}
	for _, t := range r.All() {
		stored[t.Name] = t.record.Load().encode()
	}
	return maps.All(stored)
}
