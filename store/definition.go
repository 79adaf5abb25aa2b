package store

import "iter"

// Definitions is one sort of thing that a tenant keeps beside its keys, such as
// its keysets or its timers, each under a name.
//
// Its owner calls Tx.Define or Tx.Undefine for every change, and that is all
// that it takes to be stored. Changes to one name must hold some lock in
// common, so that they reach the log in order.
type Definitions interface {
	// Restore repeats a Define, or with a nil value an Undefine, under every lock.
	Restore(tx *Tx, name string, value []byte) error
	// Stored yields what Restore needs in order to rebuild the present state. It
	// runs under no lock, so it may or may not show changes that are made meanwhile.
	Stored() iter.Seq2[string, []byte]
}

// Define records that the definition of this sort and name is now value, which must not be empty.
func (tx *Tx) Define(sort, name string, value []byte) {
	tx.Emit(Change{Op: OpDefine, Field: []byte(sort), Key: []byte(name), Value: value})
}

// Undefine records that a definition is gone.
func (tx *Tx) Undefine(sort, name string) { tx.Define(sort, name, nil) }
