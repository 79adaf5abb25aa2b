package query

import (
	"bytes"
	"sync/atomic"

	"gridis/query/ordered"
	"gridis/query/pattern"
	"gridis/query/value"
	"gridis/store"
	"gridis/store/pack"
)

// index orders a keyset's entries by one attribute. It has an item for each
// value of each entry, or for its lack of one: the value's rank, then the key.
//
// Indexes are derived, never stored or sent. Whoever repeats the records builds its own.
type index struct {
	pattern   *pattern.Pattern
	attribute []byte
	unbuilt   atomic.Uint32 // the Shards that it has yet to cover
	dropped   atomic.Bool   // set under every lock
}

// shelf is an index's items for one store.DBSlice. A slice that lacks one has no entries to index.
type shelf struct {
	*ordered.Tree
	repeats  bool // some entry may have several items
	building bool
	position uint32 // of the build, in the part's hash space
	lacks    int    // the bytes for which the build must wait
}

// shelves is the store.Annex of a part.
type shelves map[*index]*shelf

func (s shelves) CompactSome() bool {
	for _, sh := range s {
		if sh.CompactSome() {
			return true
		}
	}
	return false
}

func (s shelves) Release() {
	for _, sh := range s {
		sh.Release()
	}
}

func shelvesOf(part store.DBSlice) shelves {
	s, _ := part.Annex().(shelves)
	return s
}

func (x *index) shelfIn(part store.DBSlice) *shelf {
	s := shelvesOf(part)
	if s == nil {
		s = shelves{}
		part.SetAnnex(s)
	}
	sh := s[x]
	if sh == nil {
		sh = &shelf{Tree: ordered.New(part.Account())}
		s[x] = sh
	}
	return sh
}

func (x *index) drop(tx *store.Tx) {
	x.dropped.Store(true)
	for part := range tx.DBSlices() {
		if s := shelvesOf(part); s[x] != nil {
			s[x].Release()
			delete(s, x)
		}
	}
}

// noteRanks remembers what the indexes hold for an entry that is about to change.
func (o *observer) noteRanks(c *catalog, e *store.Entry) {
	if o.unindexed.find(e) != nil {
		return
	}
	o.buffer = o.buffer[:0]
	for _, k := range c.indexed {
		if k.Pattern.Includes(e.Key()) {
			o.buffer = o.appendRanks(o.buffer, k, e)
		}
	}
	if len(o.buffer) > 0 {
		o.unindexed.add(e, o.tx.Keep(o.buffer))
	}
}

// appendRanks packs one string for each of k's indexes: the entry's ranks, end to end.
func (o *observer) appendRanks(dst []byte, k *Keyset, e *store.Entry) []byte {
	exists := o.view.Show(k.Pattern, e)
	for _, x := range k.indexes {
		o.item = o.item[:0]
		if exists {
			for _, rank := range o.ranks.Of(&o.view, x.attribute) {
				o.item = append(o.item, rank...)
			}
		}
		dst = pack.Append(dst, o.item)
	}
	o.pace()
	return dst
}

// updateIndexes makes the indexes true of everything that the transaction has done so far.
func (o *observer) updateIndexes() {
	for e, noted := range o.unindexed.drain(o.tx) {
		part, written := e.DBSlice()
		if !written {
			continue
		}
		before := *noted
		for _, k := range o.registry.catalog.Load().indexed {
			if !k.Pattern.Includes(e.Key()) {
				continue
			}
			o.buffer = o.appendRanks(o.buffer[:0], k, e)
			after := o.buffer
			for _, x := range k.indexes {
				var old, ranks []byte
				old, before = pack.Next(before)
				if ranks, after = pack.Next(after); !bytes.Equal(old, ranks) {
					o.move(x, part, e.Key(), old, ranks)
				}
			}
		}
	}
}

func (o *observer) move(x *index, part store.DBSlice, key, from, to []byte) {
	sh, freed, needed := x.shelfIn(part), itemBytes(key, from), itemBytes(key, to)
	if freed >= sh.lacks {
		sh.lacks = 0 // this may be the entry that the build waits for
	}
	if sh.building {
		freed = 0 // it may not have those items
	}
	if !o.mayIndex(needed - freed) {
		o.suspend(x, part, needed)
		to = nil
	}
	o.item = sh.move(o.item, key, from, to)
	o.tx.Work(len(from)/8 + len(to)/8)
	if o.tx.Undoable() {
		to := o.tx.Keep(to)
		o.tx.OnUndo(0, func() {
			sh.move(nil, key, to, from)
			sh.lacks = 0
		})
	}
}

// move replaces a key's ranks. It does no harm if the old ones are absent or the
// new ones present, so writes need not know how far a build has come.
func (sh *shelf) move(buffer, key, from, to []byte) []byte {
	var rank []byte
	for len(from) > 0 {
		rank, from = value.CutRank(from)
		buffer = append(append(buffer[:0], rank...), key...)
		sh.Remove(buffer)
	}
	sh.repeats = sh.repeats && sh.Len() > 0
	for len(to) > 0 {
		rank, to = value.CutRank(to)
		buffer = append(append(buffer[:0], rank...), key...)
		sh.Insert(buffer)
		sh.repeats = sh.repeats || len(to) > 0
	}
	return buffer
}
