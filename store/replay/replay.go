// Package replay repeats change records, whichever type made them.
package replay

import (
	"gridis/store"
	"gridis/store/array"
	"gridis/store/hash"
	"gridis/store/json"
	"gridis/store/list"
	"gridis/store/set"
	"gridis/store/stream"
	"gridis/store/vectorset"
	"gridis/store/zset"
)

var appliers = [...]func(store.Entry, *store.Change){
	store.List: list.Apply, store.Set: set.Apply, store.SortedSet: zset.Apply, store.Hash: hash.Apply, store.Stream: stream.Apply,
	store.JSON: json.Apply, store.Array: array.Apply, store.VectorSet: vectorset.Apply,
}

// Apply repeats a change to the data, in a transaction whose pacer is Pacer.
func Apply(tx *store.Tx, c *store.Change) {
	if c.Op < store.OpElement {
		tx.Apply(c)
	} else {
		appliers[c.Kind](tx.Peek(c.DB, c.Key), c)
	}
}

// Pacer is a store.Pacer for which no time has passed, so that only the records expire anything.
type Pacer struct{}

// Now implements store.Pacer.
func (Pacer) Now() int64 { return 0 }

// Detach implements store.Pacer.
func (Pacer) Detach() {}

// Pace implements store.Pacer.
func (Pacer) Pace() {}
