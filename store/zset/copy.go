package zset

import (
	"math"

	"gridis/store"
)

// Copier is the store.Copier of sorted sets. The zero Copier has copied nothing.
type Copier struct{ cursor uint64 }

// Step implements store.Copier.
func (cp *Copier) Step(e store.Entry, count int, emit func(store.Change)) bool {
	z := SortedSet{e}
	cp.cursor = z.Scan(cp.cursor, count, func(e Element) {
		emit(store.Change{Op: OpSet, Field: e.Member, N: int64(math.Float64bits(e.Score))})
	})
	return cp.cursor == 0
}

// Follow implements store.Copier. Ranks mean nothing in a partial copy, which is why a large set records members.
func (*Copier) Follow(c store.Change, emit func(store.Change)) bool {
	if c.Op == OpRemoveRanks {
		return false
	}
	emit(c)
	return true
}
