package store

import (
	"sync/atomic"

	"gridis/store/alloc"
)

// compaction is a space's progress through one heap: its own, or a large object's.
type compaction struct {
	heap   *alloc.Heap // nil when there is none under way
	object uint32      // whose heap it is, if not the space's
	cursor uint64
}

// Relocations counts the cells of entries that compaction has moved, and those that it has left where they were.
type Relocations struct{ Moved, Stayed atomic.Int64 }

// Reset zeroes the counts.
func (r *Relocations) Reset() {
	r.Moved.Store(0)
	r.Stayed.Store(0)
}

// Fragmented is the shards for which CompactSome may have work.
func (s *Store) Fragmented() Shards { return Shards(s.sparse.Load()) }

func (tx *Tx) noteFragmentation() {
	for shards := tx.written &^ tx.store.Fragmented(); shards != 0; shards = shards.rest() {
		if tx.store.first(shards).usage.Fragmented {
			tx.store.sparse.Or(1 << shards.First())
		}
	}
}

// CompactSome takes one short step towards giving back the sparse slabs of a
// locked shard, and reports whether there are more to take. No savepoint may be open.
func (tx *Tx) CompactSome(shardIndex int) (more bool) {
	sh := &tx.store.shards[shardIndex]
	for _, sp := range sh.spaces() {
		if sp.compaction.heap != nil || sp.beginCompaction() {
			sh.epoch++
			sp.compact(&tx.store.Relocations)
			return true
		}
		if sp.annex != nil && sp.annex.CompactSome() {
			return true
		}
	}
	sh.usage.Fragmented = false
	tx.store.sparse.And(^(1 << shardIndex))
	return false
}

func (sp *space) beginCompaction() bool {
	if sp.heap.Fragmented() && sp.heap.BeginCompaction() {
		sp.compaction = compaction{heap: sp.heap}
		return true
	}
	for id := range sp.objects.large {
		if own := sp.objects.slots[id].own; own.Fragmented() && own.BeginCompaction() {
			sp.compaction = compaction{heap: own, object: id}
			return true
		}
	}
	return false
}

func (sp *space) compact(total *Relocations) {
	c := &sp.compaction
	switch {
	case c.heap == sp.heap:
		sp.ghosts.relocate(sp.heap)
		c.cursor = uint64(sp.keys.Compact(uint32(c.cursor), sp.compactSmallObject))
	case int(c.object) < len(sp.objects.slots) && sp.objects.slots[c.object].own == c.heap:
		c.cursor = sp.objects.slots[c.object].object.Compact(c.cursor)
	default:
		// The object was deleted, or moved away and is no longer ours to touch.
		*c = compaction{}
		return
	}
	moved, stayed := c.heap.TakeRelocations()
	total.Moved.Add(moved)
	total.Stayed.Add(stayed)
	if c.cursor == 0 {
		c.heap.EndCompaction()
		*c = compaction{}
	}
}

func (sp *space) compactSmallObject(_, ref alloc.Ref) {
	if r := sp.record(ref); r.isObject() {
		if slot := sp.objects.slots[r.objectID()]; slot.own == nil {
			for cursor := slot.object.Compact(0); cursor != 0; {
				cursor = slot.object.Compact(cursor)
			}
		}
	}
}
