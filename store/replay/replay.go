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

// types has what a replay and a copy need of each kind of entry. The store itself applies a string's changes.
var types = [store.LastKind + 1]struct {
	apply     func(store.Entry, *store.Change)
	newCopier func() store.Copier
}{
	store.String:    {nil, func() store.Copier { return new(stringCopier) }},
	store.List:      {list.Apply, func() store.Copier { return new(list.Copier) }},
	store.Set:       {set.Apply, func() store.Copier { return new(set.Copier) }},
	store.SortedSet: {zset.Apply, func() store.Copier { return new(zset.Copier) }},
	store.Hash:      {hash.Apply, func() store.Copier { return new(hash.Copier) }},
	store.Stream:    {stream.Apply, func() store.Copier { return new(stream.Copier) }},
	store.JSON:      {json.Apply, func() store.Copier { return new(json.Copier) }},
	store.Array:     {array.Apply, func() store.Copier { return new(array.Copier) }},
	store.VectorSet: {vectorset.Apply, func() store.Copier { return new(vectorset.Copier) }},
}

// Apply repeats a change to the data, in a transaction whose pacer is Pacer.
func Apply(tx *store.Tx, c *store.Change) {
	if c.Op < store.OpElement {
		tx.Apply(c)
	} else {
		types[c.Kind].apply(tx.Peek(c.DB, c.Key), c)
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
