package store

import (
	"gridis/store/alloc"
	"gridis/store/table"
)

// A space is one shard's part of one database. It has its own heap, so a flush
// frees slabs, not records.
type space struct {
	heap      *alloc.Heap
	keys      table.Table
	deadlines table.Deadlines
	objects   objects
	annex     Annex

	expiring       int   // keys with a deadline
	deadlineSum    int64 // of those deadlines, in seconds
	expiringFields int   // keys with an element deadline

	compaction compaction
	hand       uint32 // of the eviction sweep
	ghosts     ghosts

	pins     []*pin
	released bool // it is to be freed when its last pin goes
}

func newSpace(usage *alloc.Usage) *space {
	const headerBytes = 1536 // the space, its heap and its table
	heap := alloc.New(usage)
	heap.Charge(headerBytes)
	return &space{heap: heap, keys: table.New(heap), objects: objects{heap: heap}}
}

func (sp *space) record(ref alloc.Ref) record { return sp.heap.Bytes(ref) }

// relink makes the table hold ref in place of old. Either may be zero.
func (sp *space) relink(hash uint32, old, ref alloc.Ref) {
	switch {
	case old == 0:
		sp.keys.Insert(hash, ref)
	case ref == 0:
		sp.keys.Remove(hash, old)
	default:
		sp.keys.Replace(hash, old, ref)
	}
	if old != 0 {
		sp.forgetDeadlines(sp.record(old))
	}
	if ref != 0 {
		sp.noteDeadlines(hash, sp.record(ref))
	}
}

func (sp *space) noteDeadlines(hash uint32, r record) {
	if due := r.due(); due != table.Never {
		sp.deadlines.Note(&sp.keys, hash, due)
	}
	sp.countDeadlines(r, 1)
}

func (sp *space) forgetDeadlines(r record) { sp.countDeadlines(r, -1) }

func (sp *space) countDeadlines(r record, sign int) {
	const farFuture = 1 << 44 // keeps the sum from overflowing
	if deadline := r.deadline(); deadline != 0 {
		sp.expiring += sign
		sp.deadlineSum += int64(sign) * (min(deadline, farFuture) / 1000)
	}
	if r.elementDeadline() != 0 && r.kind() == Hash {
		sp.expiringFields += sign
	}
}

// free frees a record that is not in the table, and its object if it owns one.
func (sp *space) free(ref alloc.Ref, ownsObject bool) {
	if r := sp.record(ref); ownsObject && r.isObject() {
		sp.objects.remove(r.objectID()).free(sp.heap)
	}
	sp.heap.Free(ref)
}

func (sp *space) release() {
	if len(sp.pins) > 0 {
		sp.released = true
		return
	}
	for id := range sp.objects.large {
		sp.objects.slots[id].own.Release()
	}
	if sp.annex != nil {
		sp.annex.Release()
	}
	sp.heap.Release()
}
