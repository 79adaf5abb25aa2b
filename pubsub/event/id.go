// Package event is what all the grid's events share: their IDs, their JSON, and who may see them.
package event

import (
	"strconv"
	"sync/atomic"

	"gridis/store"
)

// ID is a millisecond, a count within it, and the shard that the event belongs to.
//
// Only one server at a time writes to a shard, so an ID is unique in a tenant. It
// grows with the clock, so not even a server that stores nothing uses one again.
type ID int64

const (
	perMillisecond = 1 << 12
	idsPerMilli    = perMillisecond * store.ShardCount
)

// Shard is the number of the shard whose lock orders the event.
func (id ID) Shard() int { return int(id % store.ShardCount) }

// Append writes the ID as events show it.
func (id ID) Append(dst []byte) []byte {
	dst = append(strconv.AppendInt(dst, int64(id/idsPerMilli), 10), '-')
	return strconv.AppendInt(dst, int64(id%idsPerMilli), 10)
}

// IDs gives out ever greater IDs. It is safe for concurrent use.
type IDs struct{ last atomic.Int64 } // without a shard

// Next takes an ID at a time in Unix milliseconds. The shard must be locked.
func (ids *IDs) Next(now int64, shard int) ID {
	ids.Passed(ID(now*idsPerMilli - 1))
	return ID(ids.last.Add(1)*store.ShardCount + int64(shard))
}

// Last is at least as great as any ID that has been taken or passed, but for its shard.
func (ids *IDs) Last() ID { return ID(ids.last.Load() * store.ShardCount) }

// Passed makes every later ID greater than id.
func (ids *IDs) Passed(id ID) {
	floor := int64(id / store.ShardCount)
	for last := ids.last.Load(); last < floor && !ids.last.CompareAndSwap(last, floor); {
		last = ids.last.Load()
	}
}
