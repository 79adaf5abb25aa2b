package store

import (
	"fmt"
	"iter"
)

// Definitions is one sort of thing that a tenant keeps beside its keys, such as
// its keysets or its timers, each under a name.
//
// Its owner calls Tx.Define or Tx.Undefine for every change, and that is all
// that it takes to be stored. Changes to one name must hold some lock in
// common, so that they reach the log in order.
type Definitions interface {
	// Restore repeats a Define, or with an empty value an Undefine. Shared sorts get every lock.
	Restore(tx *Tx, name string, value []byte) error
	// Stored yields what Restore needs in order to rebuild the present state. It
	// runs under no lock, so it may or may not show changes that are made meanwhile.
	Stored() iter.Seq2[string, []byte]
}

// Sort is some Definitions under the name that their changes carry.
type Sort struct {
	Name string
	// Shared ones hold for the whole tenant. Each of the others belongs to the
	// shard of its name, as a key does, and is restored under that lock at least.
	Shared bool
	// Wipe, for those others, forgets the ones in the locked shards.
	Wipe func(*Tx)
	// Essential ones stop a load if they cannot be restored, because keys would be lost without them.
	Essential bool
	// Portable ones mean the same in another tenant, and go in backups.
	Portable bool
	// Frozen, if not nil, is Stored for a caller that holds locks. It yields at least the locked shards' definitions, as they were at the call.
	Frozen func(locked Shards) iter.Seq2[string, []byte]
	Definitions

	rejects *rejects
}

// StoredIn is Stored, for a copy of some shards.
func (s Sort) StoredIn(shards Shards) iter.Seq2[string, []byte] {
	return func(yield func(string, []byte) bool) {
		for name, value := range s.Stored() {
			if (s.Shared || shards.Covers(ShardOf([]byte(name)))) && !yield(name, value) {
				return
			}
		}
	}
}

// Keep adds a sort of definition, which may need those added before it. Nothing may be using the store yet.
func (s *Store) Keep(sort Sort) {
	sort.rejects = &s.rejects
	s.sorts = append(s.sorts, sort)
}

// Sorts lists what Keep was given.
func (s *Store) Sorts() []Sort { return s.sorts }

// Sort finds one by name.
func (s *Store) Sort(name string) (Sort, error) {
	for _, sort := range s.sorts {
		if sort.Name == name {
			return sort, nil
		}
	}
	return Sort{}, fmt.Errorf("there are definitions of an unknown sort, %q", name)
}

// Define records that the definition of this sort and name is now value, which must not be empty.
func (tx *Tx) Define(sort, name string, value []byte) {
	tx.store.rejects.forget(tx, definitionKey{sort, name})
	tx.Emit(Change{Op: OpDefine, Field: []byte(sort), Key: []byte(name), Value: value})
}

// Undefine records that a definition is gone.
func (tx *Tx) Undefine(sort, name string) { tx.Define(sort, name, nil) }

// Undefined reports whether the transaction has called Undefine on a definition, whatever it has done since.
func (tx *Tx) Undefined(sort, name string) bool {
	for i := range tx.changes {
		if c := &tx.changes[i]; c.Op == OpDefine && len(c.Value) == 0 && string(c.Field) == sort && string(c.Key) == name {
			return true
		}
	}
	return false
}
