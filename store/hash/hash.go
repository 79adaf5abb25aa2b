// Package hash is the hash type. A small hash is packed pairs, in the order in
// which its fields were added; a large one is a dict.Dict.
package hash

import (
	"iter"
	"math/rand/v2"

	"gridis/store"
	"gridis/store/dict"
	"gridis/store/pack"
)

// The changes that a hash makes.
const (
	OpSet      = store.OpElement + iota // Field has Value, and deadline N
	OpRemove                            // Field is gone
	OpDeadline                          // Field has deadline N
)

// Hash is a key that holds a hash, or nothing. Its pairs point into the store: see store.Entry.
type Hash struct{ store.Entry }

// Open looks up a hash.
func Open(tx *store.Tx, key []byte) (Hash, error) {
	e, err := tx.Open(key, store.Hash)
	return Hash{e}, err
}

// Len is the number of fields.
func (h *Hash) Len() (n int) {
	if d := h.dict(); d != nil {
		return d.Len()
	}
	for range h.All() {
		n++
	}
	return n
}

// Packed reports whether the hash is in its small form.
func (h *Hash) Packed() bool { return h.dict() == nil }

// Get looks up a field.
func (h *Hash) Get(field []byte) (pack.Pair, bool) {
	h.Tx().Work(1)
	if d := h.dict(); d != nil {
		return d.Get(field)
	}
	at, size, _ := pack.FindPair(h.Bytes(), field)
	if size == 0 {
		return pack.Pair{}, false
	}
	p, _ := pack.NextPair(h.Bytes()[at:])
	return p, true
}

// All yields every pair. The hash must not change meanwhile.
func (h *Hash) All() iter.Seq[pack.Pair] {
	return func(yield func(pack.Pair) bool) { h.each(yield) }
}

func (h *Hash) each(yield func(pack.Pair) bool) {
	if d := h.dict(); d != nil {
		for p := range d.All() {
			h.Tx().Work(1)
			if !yield(p) {
				return
			}
		}
		return
	}
	for rest := h.Bytes(); len(rest) > 0; {
		p, size := pack.NextPair(rest)
		rest = rest[size:]
		if !yield(p) {
			return
		}
	}
}

// Scan visits about count pairs, or all of a packed hash, and returns the next cursor or 0.
func (h *Hash) Scan(cursor uint64, count int, visit func(pack.Pair)) uint64 {
	if d := h.dict(); d != nil {
		return d.Scan(cursor, count, func(p pack.Pair) {
			h.Tx().Work(1)
			visit(p)
		})
	}
	for p := range h.All() {
		visit(p)
	}
	return 0
}

// Random returns any pair of a hash that exists, each equally likely.
func (h *Hash) Random() (chosen pack.Pair) {
	if d := h.dict(); d != nil {
		return d.Random()
	}
	skip := rand.IntN(h.Len())
	for chosen = range h.All() {
		skip--
		if skip < 0 {
			break
		}
	}
	return chosen
}

// Put adds or replaces a pair, deadline included, and reports whether the field is new.
func (h *Hash) Put(p pack.Pair) bool {
	h.Record(&store.Change{Op: OpSet, Kind: store.Hash, Field: p.Field, Value: p.Value, N: p.Deadline})
	return h.put(p)
}

// SetDeadline sets when a field that exists expires, or with 0 that it does not.
func (h *Hash) SetDeadline(field []byte, deadline int64) {
	h.Record(&store.Change{Op: OpDeadline, Field: field, N: deadline})
	old, _ := h.Get(field)
	h.put(pack.Pair{Field: h.Tx().Keep(field), Value: h.Tx().Keep(old.Value), Deadline: deadline})
}

// Remove reports whether the field was there. The key goes with its last field.
func (h *Hash) Remove(field []byte) bool { return h.removeAs("", field) }

// Apply repeats one of the hash's changes.
func Apply(e store.Entry, c *store.Change) {
	h := Hash{e}
	switch c.Op {
	case OpSet:
		h.Put(pack.Pair{Field: c.Field, Value: c.Value, Deadline: c.N})
	case OpRemove:
		h.Remove(c.Field)
	case OpDeadline:
		h.SetDeadline(c.Field, c.N)
	}
}

func (h *Hash) put(p pack.Pair) (added bool) {
	h.Create(store.Hash)
	h.Tx().Work(1)
	if p.Deadline != 0 && (h.ElementDeadline() == 0 || p.Deadline < h.ElementDeadline()) {
		h.SetElementDeadline(p.Deadline)
	}
	if h.dict() == nil {
		limits := h.Tx().Packing()
		at, size, before := pack.FindPair(h.Bytes(), p.Field)
		if max(len(p.Field), len(p.Value)) <= limits.HashValueBytes && (size > 0 || before < limits.HashFields) {
			p.Put(h.Splice(at, size, p.Size()))
			return size == 0
		}
		h.unpack()
	}
	d := h.dict()
	d.SaveForUndo(h.Tx(), p.Field)
	return d.Put(p)
}

func (h *Hash) removeAs(event string, field []byte) bool {
	if _, found := h.Get(field); !found {
		return false
	}
	h.Record(&store.Change{Op: OpRemove, Event: event, Field: field})
	var emptied bool
	if d := h.dict(); d != nil {
		d.SaveForUndo(h.Tx(), field)
		d.Remove(field)
		emptied = d.Len() == 0
	} else {
		at, size, _ := pack.FindPair(h.Bytes(), field)
		h.Splice(at, size, 0)
		emptied = len(h.Bytes()) == 0
	}
	if emptied {
		h.Delete()
	}
	return true
}

func (h *Hash) dict() *dict.Dict {
	d, _ := h.Object().(*dict.Dict)
	return d
}

func (h *Hash) unpack() {
	d := dict.New(h.Heap(), h.Tx().Seed())
	for p := range h.All() {
		d.Put(p)
	}
	h.SetObject(d)
}
