// Package journal keeps recent events, so that a reader can go on from where it stopped.
//
// An entry is a change record in the transaction that caused it, and joins its
// journal when that commits. It belongs to one shard, whose lock puts it in order.
// Shards commit independently, so a journal has a lane for each and a cursor has
// a place in each. Readers see the lanes merged by ID.
package journal

import (
	"gridis/pubsub/event"
	"gridis/store"
)

// A journal is the latest entries that fit in limit bytes.
type journal struct {
	lanes        [store.ShardCount]lane
	bytes, limit int
	// origin tells it from earlier journals of the same name.
	origin int64
	// provided means that its limit is a setting, and so is not stored.
	provided bool
}

// append passes over an entry that the journal has had already.
func (j *journal) append(e Entry) {
	if l := &j.lanes[e.ID.Shard()]; e.ID > l.last {
		// A lane has unused room in its first and last chunks, which together should not be much.
		l.append(e, min(j.bytes/(8*store.ShardCount), 16<<10))
		j.bytes += e.size()
		j.trimTo(j.limit)
	}
}

// restart empties a lane, as if its entries up to floor had been dropped.
func (j *journal) restart(shard int, floor event.ID) {
	l := &j.lanes[shard]
	for !l.empty() {
		j.bytes -= l.dropFirst()
	}
	l.floor, l.last = floor, floor
}

func (j *journal) trimTo(bytes int) {
	for j.bytes > max(bytes, 0) {
		j.bytes -= j.lanes[earliest(func(i int) *run { return &j.lanes[i].run })].dropFirst()
	}
}

// earliest finds the shard whose run starts with the lowest ID, or is -1 if all are empty.
func earliest(runOf func(shard int) *run) int {
	first := -1
	for i := range store.ShardCount {
		if r := runOf(i); !r.empty() && (first < 0 || r.head.firstID() < runOf(first).head.firstID()) {
			first = i
		}
	}
	return first
}

// memory includes the usual share of unused room.
func (j *journal) memory() int64 {
	const emptyBytes = 64 * store.ShardCount
	if j == nil {
		return 0
	}
	return int64(emptyBytes + j.bytes + j.bytes/8)
}
