package query

import (
	"gridis/query/value"
	"gridis/store"
)

// This file bounds what a transaction makes as it commits. One write may concern many indexes, keysets and continuous
// queries, and by then it cannot be refused. Nor can expiry. So what is derived from it gives way instead.

// Memory is the limit of a registry's tenant.
type Memory interface {
	// MaxMemory is 0 if there is none.
	MaxMemory() int64
	// IndexRoom is how much more may be added to the data as it last committed.
	IndexRoom() int64
}

// SetMemory gives the registry a limit, before there are any transactions.
func (r *Registry) SetMemory(m Memory) { r.memory = m }

// derived is about what a transaction has made so far, in bytes.
type derived struct {
	items  int // of indexes
	values int // the attributes in events
	events int // the rest of them
}

// cost is about what an index holds for a key with some ranks, and the work of adding or removing that.
func (x *index) cost(key, ranks []byte) (bytes, work int) {
	if x.vectors != nil {
		return vectorCost(x.vectors, key, ranks)
	}
	for bytes, work = len(ranks), len(ranks)/8; len(ranks) > 0; bytes += len(key) {
		_, ranks = value.CutRank(ranks)
	}
	return 2 * bytes, work // an entry's items come in order, and so leave their leaves half full
}

// mayIndex reports whether there is room for more items.
func (o *observer) mayIndex(bytes int) bool {
	const smallBytes = 256 << 10 // a transaction that adds less has been judged when it was admitted
	o.made.items += max(bytes, 0)
	return bytes <= 0 || o.made.items <= smallBytes || o.hasRoom(bytes)
}

func (o *observer) hasRoom(bytes int) bool {
	m := o.registry.memory
	return m == nil || o.tx.GrownBytes()+int64(bytes) <= m.IndexRoom()
}

// suspend takes an index out of use because a shelf has no room for an entry's items. The build will come back to them.
func (o *observer) suspend(x *index, part store.DBSlice, bytes int) {
	sh := x.shelfIn(part)
	sh.building, sh.position, sh.lacks = true, 0, bytes
	sh.dropUnclaimed()
	x.unbuilt.Or(1 << part.Shard)
	o.registry.unbuilt.Or(1 << part.Shard)
}

// maxValueBytes is the most that the attributes in one transaction's events may hold. The rest of them may hold twice that.
func (o *observer) maxValueBytes() int {
	const leastBytes, unlimited = 4 << 20, 1 << 60
	if m := o.registry.memory; m != nil && m.MaxMemory() != 0 {
		return max(int(m.MaxMemory()/8), leastBytes)
	}
	return unlimited
}

// mayTell counts so many copies of a transition, apart from its attributes. If there is no room, it adds an Overflowed in its place.
func (o *observer) mayTell(t *Transition, copies int) bool {
	const eventBytes = 256
	if bytes := o.made.events + copies*(eventBytes+len(t.Key)); bytes <= 2*o.maxValueBytes() {
		o.made.events = bytes
		return true
	}
	if gap := (overflow{t.Keyset, t.DB}); !o.overflowed[gap] {
		if o.overflowed == nil {
			o.overflowed = map[overflow]bool{}
		}
		o.overflowed[gap] = true
		if o.tx.Undoable() {
			o.tx.OnUndo(0, func() { delete(o.overflowed, gap) })
		}
		o.addTransition(Transition{Keyset: t.Keyset, Cause: Overflowed, DB: t.DB, Examples: t.Examples})
	}
	return false
}

type overflow struct {
	keyset *Keyset
	db     int
}

// fit counts the events that a transition will become, and reports whether there is room for them, perhaps without their attributes.
func (o *observer) fit(t *Transition) bool {
	copies := 1 + max(len(t.Before.matching), len(t.After.matching))
	if !o.mayTell(t, copies) {
		return false
	}
	if bytes := o.made.values + copies*(len(t.Before.Attributes)+len(t.After.Attributes)); bytes <= o.maxValueBytes() {
		o.made.values = bytes
	} else {
		t.Before.Attributes, t.Before.Truncated = nil, t.Before.Exists
		t.After.Attributes, t.After.Truncated = nil, t.After.Exists
	}
	return true
}
