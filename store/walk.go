package store

import (
	"gridis/store/table"
)

// WalkEnd is the end of a shard's hash space.
const WalkEnd = 1 << 32

// Walk visits about count entries of a locked shard: those, in every database,
// whose hashes lie from start to before the end that it returns. Unlike Scan it
// expires nothing, so visit sees exactly what the changes so far have made.
func (tx *Tx) Walk(shardIndex int, start uint64, count int, visit func(*Entry)) (end uint64) {
	sh, largest, most := &tx.store.shards[shardIndex], 0, -1
	for db, sp := range sh.spaces() {
		if sp.keys.Len() > most {
			largest, most = db, sp.keys.Len()
		}
	}
	if most < 0 {
		return WalkEnd
	}
	var e Entry
	end = uint64(sh.space(largest).keys.Scan(uint32(start), count, func(slot table.Slot) {
		e = tx.entryAt(shardIndex, largest, slot)
		visit(&e)
	}))
	if end == 0 {
		end = WalkEnd
	}
	for db, sp := range sh.spaces() {
		if db == largest {
			continue
		}
		for slot := range sp.keys.From(uint32(start)) {
			if uint64(slot.Hash()) >= end {
				break
			}
			e = tx.entryAt(shardIndex, db, slot)
			visit(&e)
		}
	}
	return end
}

// Position is where a Walk meets the place's key.
func (p *Place) Position() (shardIndex int, hash uint64) { return int(p.shard), uint64(p.hash) }
