package zset

import (
	"math"
	"slices"

	"gridis/store"
	"gridis/store/pack"
)

// The changes that a sorted set makes.
const (
	OpSet         = store.OpElement + iota // member Field has the score whose IEEE 754 bits are N
	OpRemove                               // member Field is gone
	OpRemoveRanks                          // the ranks from N's high 32 bits up to its low 32 are gone
	OpRemoveMany                           // the members packed in Field are gone
)

// Apply repeats one of the sorted set's changes.
func Apply(e store.Entry, c *store.Change) {
	z := SortedSet{e}
	switch c.Op {
	case OpSet:
		z.Put(Element{c.Field, math.Float64frombits(uint64(c.N))})
	case OpRemove:
		z.Remove(c.Field)
	case OpRemoveMany:
		for member := range pack.Items(c.Field) {
			z.Remove(member)
		}
	case OpRemoveRanks:
		z.RemoveRanks(Span{int(uint32(c.N >> 32)), int(uint32(c.N))})
	}
}

// Put adds a member or changes its score, and reports whether it is new.
func (z *SortedSet) Put(e Element) (added bool) {
	z.Record(&store.Change{Op: OpSet, Kind: store.SortedSet, Field: e.Member, N: int64(math.Float64bits(e.Score))})
	z.Create(store.SortedSet)
	z.Tx().Work(1)
	if z.large() == nil {
		at, size, rank := z.packed().find(e.Member)
		if size > 0 || z.packs(rank+1, e.Member) {
			z.putPacked(e, at, size)
			return size == 0
		}
		z.unpack()
	}
	return z.largeToChange(e.Member).put(e)
}

// packs reports whether a set of so many members, with this one among them, is small enough to be packed.
func (z *SortedSet) packs(count int, member []byte) bool {
	limits := z.Tx().Packing()
	return count <= limits.SortedSetMembers && len(member) <= limits.SortedValueBytes
}

// Remove reports whether the member was there. The key goes with its last member.
func (z *SortedSet) Remove(member []byte) bool {
	if _, found := z.Score(member); !found {
		return false
	}
	z.RecordMember(&store.Change{Op: OpRemove, Field: member}, OpRemoveMany)
	var emptied bool
	if l := z.large(); l != nil {
		z.largeToChange(member).remove(member)
		emptied = l.Len() == 0
	} else {
		at, size, _ := z.packed().find(member)
		z.Splice(at, size, 0)
		emptied = len(z.Bytes()) == 0
	}
	if emptied {
		z.Delete()
	}
	return true
}

// RemoveRanks is Remove for some ranks that exist.
func (z *SortedSet) RemoveRanks(ranks Span) {
	if ranks.Len() == 0 {
		return
	}
	if z.large() != nil && ranks.Len() < z.Len() {
		// Members are recorded, since ranks would mean nothing to a Copier.
		for range ranks.Len() {
			member := z.At(ranks.Start).Member
			z.RecordMember(&store.Change{Op: OpRemove, Field: member}, OpRemoveMany)
			z.largeToChange(member).remove(member)
		}
		return
	}
	z.Record(&store.Change{Op: OpRemoveRanks, N: int64(ranks.Start)<<32 | int64(ranks.End)})
	if ranks.Len() == z.Len() {
		z.Delete()
		return
	}
	p := z.packed()
	at := p.offset(ranks.Start)
	z.Splice(at, p[at:].offset(ranks.Len()), 0)
}

// Replace makes a key hold just these elements, whatever it held, or deletes it
// if there are none. They may point into the key's own data, and are changed not to.
func Replace(tx *store.Tx, key []byte, elements []Element) {
	z := SortedSet{tx.Peek(tx.DB(), key)}
	if len(elements) == 0 {
		z.Delete()
		return
	}
	if z.Exists() {
		detach(tx, elements)
		z.Clear()
	}
	large := slices.ContainsFunc(elements, func(e Element) bool { return !z.packs(len(elements), e.Member) })
	for _, e := range elements {
		if isNegativeZero(e.Score) && !large {
			e.Score = 0 // as in Offer
		}
		z.Put(e)
	}
}

func detach(tx *store.Tx, elements []Element) {
	size := 0
	for _, e := range elements {
		size += len(e.Member)
	}
	tx.Borrow(size)
	block := make([]byte, size)
	for i := range elements {
		n := copy(block, elements[i].Member)
		elements[i].Member, block = block[:n], block[n:]
	}
}

// putPacked puts e in its place, instead of the oldSize bytes at oldAt.
func (z *SortedSet) putPacked(e Element, oldAt, oldSize int) {
	at, _ := z.packed().seek(func(other Element) bool { return compare(other, e) < 0 })
	p := e.pack()
	if oldSize > 0 && at > oldAt {
		at -= oldSize
	}
	if oldSize > 0 && at != oldAt {
		z.Splice(oldAt, oldSize, 0)
		oldSize = 0
	}
	p.put(z.Splice(at, oldSize, p.size()))
}

func (z *SortedSet) largeToChange(member []byte) *large {
	l := z.large()
	if tx := z.Tx(); tx.Undoable() {
		tx.OnUndo(len(member), l.reverter(member))
	}
	return l
}

func (z *SortedSet) unpack() {
	l := newLarge(z.Heap(), z.Tx().Seed())
	for e := range z.All() {
		l.put(e)
	}
	z.SetObject(l)
}
