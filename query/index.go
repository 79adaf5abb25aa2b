package query

import (
	"bytes"
	"sync/atomic"

	"gridis/query/attribute"
	"gridis/query/ordered"
	"gridis/query/pattern"
	"gridis/query/schema"
	"gridis/query/value"
	"gridis/store"
	"gridis/store/pack"
)

// index orders a keyset's entries by some attributes. An item is ranks, and then a key.
//
//   - With one attribute, it has an item for each value of each entry, or for its lack of one.
//     One with very many has only its least, and an item in value.Many, which every search must test.
//   - With several, each entry has one item, with the least value of each, since all combinations could be too many.
//     So a shelf in which some entry has several values can only be read whole.
//   - With none, it knows the keyset's members.
//   - With a reading, that stands in for its one attribute. For vectors, see the type of that name.
//
// Indexes are derived, never stored or sent. Whoever repeats the records builds its own.
type index struct {
	pattern    *pattern.Pattern
	schema     *schema.Schema // or nil
	holds      schema.Verdict
	attributes [][]byte
	reading    attribute.Reading
	vectors    *schema.Field
	sums       bool // its shelves add up its numbers
	name       []byte
	signature  string        // the same for indexes that have the same items
	unbuilt    atomic.Uint32 // the Shards that it has yet to cover
	dropped    atomic.Bool   // set under every lock
}

// shelf is an index's items for one store.DBSlice. A slice that lacks one has no entries to index.
type shelf struct {
	*ordered.Tree
	width     int           // how many ranks an item has
	unclaimed *ordered.Tree // nil, or the items of the entries that no claim hides
	repeats   bool          // some entry may have several values
	many      int           // how many items are in value.Many
	vectors   *vectors      // nil unless the index is on those
	sums      bool
	sum       int
	building  bool
	position  uint32 // of the build, in the part's hash space
	lacks     int    // the bytes for which the build must wait
}

// shelves is the store.Annex of a part.
type shelves map[*index]*shelf

func (s shelves) CompactSome() bool {
	for _, sh := range s {
		if sh.CompactSome() || sh.unclaimed != nil && sh.unclaimed.CompactSome() || sh.vectors != nil && sh.vectors.compactSome() {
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

func (sh *shelf) Release() {
	sh.dropUnclaimed()
	sh.Tree.Release()
	if sh.vectors != nil {
		sh.vectors.heap.Release()
	}
}

func (sh *shelf) size() (items int, bytes int64) {
	if sh.vectors != nil {
		return sh.vectors.graph.Len(), sh.Bytes() + sh.vectors.graph.Bytes()
	}
	return sh.Len(), sh.Bytes()
}

// takes reports whether the index has items for the entry in a view, of which its schema has given a verdict.
func (x *index) takes(v *attribute.View, verdict schema.Verdict) bool {
	if x.vectors != nil {
		return x.schema.Kind() == store.None || x.schema.Kind() == v.Kind()
	}
	return verdict == x.holds
}

// ranksIn is those of the entry in a view, for one of the index's attributes.
func (x *index) ranksIn(r *attribute.Ranks, v *attribute.View, name []byte) [][]byte {
	if x.reading != nil {
		return r.From(v, x.reading)
	}
	return r.Of(v, name)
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
		sh = &shelf{Tree: ordered.New(part.Account()), width: max(len(x.attributes), 1), sums: x.sums}
		if x.vectors != nil {
			sh.vectors = newVectors(x.vectors, sh.Tree, part.Account())
		}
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
	for _, k := range c.all {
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
	exists, verdict := o.view.Show(k.Pattern, e), schema.Outsider
	if exists {
		verdict = k.Schema.Judge(&o.view)
	}
	for _, x := range k.indexes {
		o.item = o.item[:0]
		if exists && x.takes(&o.view, verdict) {
			o.item = o.appendRanksIn(o.item, x)
		}
		dst = pack.Append(dst, o.item)
	}
	o.pace()
	return dst
}

// appendRanksIn adds the ranks of each item that an index has for the entry in the view.
func (o *observer) appendRanksIn(dst []byte, x *index) []byte {
	if x.vectors != nil {
		return appendVectors(dst, x.vectors, &o.view)
	}
	start, several := len(dst), false
	for _, name := range x.attributes {
		ranks := x.ranksIn(&o.ranks, &o.view, name)
		if len(x.attributes) > 1 {
			ranks, several = ranks[:1], several || len(ranks) > 1
		}
		for _, rank := range ranks {
			dst = append(dst, rank...)
		}
	}
	switch {
	case len(x.attributes) == 0:
		return value.AppendMissing(dst)
	case several: // the same item again, which marks its shelf
		return append(dst, dst[start:]...)
	}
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
		for _, k := range o.registry.All() {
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
	sh := x.shelfIn(part)
	freed, removing := x.cost(key, from)
	needed, adding := x.cost(key, to)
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
	if sh.unclaimed != nil && o.registry.claimOn(part.DB, key).Until == 0 {
		o.moveUnclaimed(sh, key, from, to)
	}
	o.tx.Work(removing + adding)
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
	if sh.vectors != nil {
		sh.repeats = sh.vectors.replace(key, to) || sh.repeats && sh.Len() > 0
		return buffer
	}
	buffer = sh.each(buffer, key, from, sh.remove)
	sh.repeats = sh.repeats && sh.Len() > 0
	if len(to) > 0 {
		_, others := value.CutRanks(to, sh.width)
		sh.repeats = sh.repeats || len(others) > 0
	}
	return sh.each(buffer, key, to, sh.insert)
}

func (sh *shelf) insert(item []byte) (added bool) {
	if added = sh.Insert(item); added {
		sh.count(item, 1)
	}
	return added
}

func (sh *shelf) remove(item []byte) (found bool) {
	if found = sh.Remove(item); found {
		sh.count(item, -1)
	}
	return found
}

func (sh *shelf) count(item []byte, change int) {
	if sh.sums {
		sh.sum += change * int(value.NumberOf(item))
	}
	if value.Many.Contains(item) {
		sh.many += change
	}
}

// each gives change the items that some ranks make with a key.
func (sh *shelf) each(buffer, key, ranks []byte, change func(item []byte) bool) []byte {
	for len(ranks) > 0 {
		var first []byte
		first, ranks = value.CutRanks(ranks, sh.width)
		buffer = append(append(buffer[:0], first...), key...)
		change(buffer)
	}
	return buffer
}
