// Package replay repeats change records, whichever type made them.
package replay

import (
	"gridis/store"
	"gridis/store/hash"
	"gridis/store/list"
	"gridis/store/set"
	"gridis/store/stream"
	"gridis/store/zset"
)

var appliers = [...]func(store.Entry, *store.Change){
	store.List: list.Apply, store.Set: set.Apply, store.SortedSet: zset.Apply, store.Hash: hash.Apply, store.Stream: stream.Apply,
}

// Apply repeats a change to the data, in a transaction whose host is Host.
func Apply(tx *store.Tx, c *store.Change) {
	if c.Op < store.OpElement {
		tx.Apply(c)
	} else {
		appliers[c.Kind](tx.Peek(c.DB, c.Key), c)
	}
}

// Host is a store.Host for which no time has passed, so that only the records expire anything.
type Host struct{}

// Now implements store.Host.
func (Host) Now() int64 { return 0 }

// Detach implements store.Host.
func (Host) Detach() {}

// Pace implements store.Host.
func (Host) Pace() {}
