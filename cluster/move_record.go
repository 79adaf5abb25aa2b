package cluster

import (
	"encoding/binary"
	"math"
	"math/rand/v2"

	"gridis/persist/batch"
	"gridis/store"
	"gridis/store/codec"
)

// A move is one attempt to take some of a tenant's shards from one partition to another.
type move struct {
	id       int64 // random, and never 0
	tenant   uint64
	shards   store.Shards
	from, to int
	epoch    int64 // that it gives the shards
}

func newMoveID() int64 { return 1 + rand.Int64N(math.MaxInt64) }

type recordKind int64

// The kinds of moveRecord. The values are stored: never reorder them.
const (
	recordBegin    recordKind = iota // in the target's log: a copy follows
	recordPiece                      // in the target's log: data is the next batch of the copy
	recordRelease                    // in the source's log: the shards are the target's. This alone decides a move
	recordTake                       // in the target's log: they have been released
	recordDrop                       // in the target's log: they never will be
	recordHolding                    // in a snapshot: shards is what the partition owns, and data its last moves
	recordTransfer                   // the last of a leader that transfers leadership. It has only the id of a carryover
	askOutcome                       // never stored: the target's leader asks the source's
)

// A moveRecord is a step of a move. It is an entry by itself.
type moveRecord struct {
	kind recordKind
	move
	sequence int64 // of a piece, from 0
	data     []byte
}

// A moveRecord is logged as a change to a tenant with this impossible number, so that other readers of the log skip it.
const moveTenant = math.MaxUint64 - 1

func (r moveRecord) entry() []byte {
	head := codec.Record(nil).Int(int64(r.kind)).Int(r.id).Int(int64(r.tenant)).Int(int64(r.shards))
	head = head.Int(int64(r.from)).Int(int64(r.to)).Int(r.epoch).Int(r.sequence)
	return batch.Append(nil, moveTenant, []store.Change{{Op: store.OpPut, Field: head, Value: r.data}})
}

func isMoveRecord(entry []byte) bool {
	number, _ := binary.Uvarint(entry)
	return number == moveTenant
}

func readMoveRecord(entry []byte) (r moveRecord, err error) {
	var c store.Change
	changes := batch.Read(entry)
	if _, found := changes.NextTransaction(); !found || !changes.NextChange(&c) {
		return r, batch.ErrMalformed
	}
	head := codec.Read(c.Field)
	r.kind = recordKind(head.Int())
	r.move = move{head.Int(), uint64(head.Int()), store.Shards(head.Int()), int(head.Int()), int(head.Int()), head.Int()}
	r.sequence, r.data = head.Int(), c.Value
	return r, head.Err()
}
