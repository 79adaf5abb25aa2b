package store

import (
	"math/bits"
	"sync/atomic"

	"gridis/store/pack"
)

// Op is the kind of a Change.
type Op uint8

// The ops that apply to any entry, or to none. The values are stored: never reorder them.
const (
	OpPut      Op = iota // the entry becomes the string Value, with no deadline
	OpUpdate             // the entry becomes the string Value, and keeps its deadline
	OpPatch              // the string holds Value at offset N, padded with zeros up to there
	OpDelete             // the entry is gone
	OpDeadline           // the entry's deadline is N, or none if that is 0
	OpMoveOut            // the entry is about to move; the OpMoveIn that follows does it
	OpMoveIn             // the entry is what key Field of database N was, which is gone
	OpCopyIn             // the entry is a copy of key Field of database N
	OpFlush              // the database is empty
	OpSwap               // the database has traded places with database N
	OpDefine             // the definition of sort Field and name Key is Value, or is gone if that is empty
	OpPublish            // Value was sent to channel Key; N is the publisher's own
	OpMiss               // a read found no entry
	OpRenew              // as OpDeadline, but by a policy: only the log takes notice, so it is not OnEntry

	// OpElement and above change part of a collection. Each type numbers its own.
	OpElement Op = 16
)

// OnEntry reports whether the op changes the entry that the Change names.
func (op Op) OnEntry() bool { return op <= OpCopyIn || op >= OpElement }

// Stored reports whether a replay needs the op.
func (op Op) Stored() bool { return op != OpPublish && op != OpMiss && op != OpMoveOut }

// OnDatabase reports whether the op replaces all that a database holds.
func (op Op) OnDatabase() bool { return op == OpFlush || op == OpSwap }

// Change is one small effect of a transaction. Applied in order to the data as
// it was, a transaction's changes give the data as it is, whatever the time.
type Change struct {
	Op   Op
	Kind Kind
	// Was is the entry's kind before the change. For a database, it is None if that was empty and not the selected one.
	Was Kind
	// Incidental marks a change to the bookkeeping beside an entry's contents, such as a
	// stream's groups, which Redis's clients do not think of as a write. It is not stored.
	Incidental bool
	// Step is the same for the changes that one Event of one command made.
	Step uint32
	// Event is the change's name in keyspace notifications, or "" if it has none.
	Event string
	DB    int
	Key   []byte

	Field, Value []byte
	N            int64
}

// Replaces reports whether the change replaces all that db holds.
func (c *Change) Replaces(db int) bool {
	return c.Op.OnDatabase() && c.DB == db || c.Op == OpSwap && int(c.N) == db
}

// Events that the store names by itself.
const (
	EventDelete       = "del"
	EventExpired      = "expired"
	EventFieldExpired = "hexpired"
	EventEvicted      = "evicted"
)

// Detail is something that a reader of changes needs. With no demand for any,
// a transaction records nothing but the changes given to Emit.
type Detail uint8

// The details.
const (
	Keys   Detail = iota // which entries changed, and by which event
	Values               // every change in full
	Misses               // OpMiss
)

// demand counts the readers of each Detail in one word, which every transaction loads.
type demand struct{ word atomic.Int64 }

const demandBits = 21

// details is a reading of a demand.
type details int64

func (d details) has(detail Detail) bool { return d>>(detail*demandBits)&(1<<demandBits-1) != 0 }

func (d details) covers(other details) bool {
	return d == other || (d.has(Keys) || !other.has(Keys)) && (d.has(Values) || !other.has(Values)) && (d.has(Misses) || !other.has(Misses))
}

// demanded is what a transaction that starts now must record.
func (s *Store) demanded() details {
	d := details(s.demand.word.Load())
	if log := s.options.Log; log != nil && log.Recording() {
		d |= 1 << (Values * demandBits)
	}
	return d
}

// Demand makes transactions record detail from their next lock on, until a matching Withdraw.
func (s *Store) Demand(detail Detail) { s.demand.word.Add(1 << (detail * demandBits)) }

// Withdraw undoes one Demand.
func (s *Store) Withdraw(detail Detail) { s.demand.word.Add(-1 << (detail * demandBits)) }

// Heed makes the transaction under way record what has been demanded since it locked.
func (tx *Tx) Heed() { tx.details |= details(tx.store.demand.word.Load()) }

// Label names the event of the changes that follow.
func (tx *Tx) Label(event string) {
	tx.event = event
	tx.step++
}

// Emit adds a change that concerns no entry: a definition or a message.
func (tx *Tx) Emit(c Change) {
	if c.Op == OpDefine && tx.locked != 0 {
		tx.changeCount++
		tx.store.shards[bits.TrailingZeros32(uint32(tx.locked))].counts.Changes++
	}
	c.DB, c.Step = tx.db, tx.step
	tx.append(c)
}

// EmitUnderKey is Emit for a message whose Key never changes, and so is not copied.
func (tx *Tx) EmitUnderKey(c Change) {
	key := c.Key
	c.Key = nil
	tx.Emit(c)
	tx.changes[len(tx.changes)-1].Key = key
}

// Recording reports whether anything reads the fields and values of changes.
// A type may skip building costly ones if not.
func (tx *Tx) Recording() bool { return tx.details.has(Values) }

// Changed reports whether the transaction has changed an entry or a definition since mark was read from Mark.
func (tx *Tx) Changed(mark uint64) bool { return tx.changeCount != mark }

// Mark counts the changes that the Tx has made, for a later call of Changed or CanAbort.
func (tx *Tx) Mark() uint64 { return tx.changeCount }

// Recorded is how many changes Commit would return now.
func (tx *Tx) Recorded() int { return len(tx.changes) }

// Record announces a change to the entry, and must come before it is made. It
// fills in the entry's name and, unless set, its kind and the labelled event.
func (e *Entry) Record(c *Change) {
	if c.Event == "" {
		c.Event = e.tx.event
	}
	e.announce(c)
}

// RecordWithoutEvent is Record for a change that is no part of the labelled event.
func (e *Entry) RecordWithoutEvent(c *Change) { e.announce(c) }

// RecordMember is Record for a change that has only a Field. A long run of them becomes a few changes of the op
// many, whose Field has theirs packed, since a Change is far larger than a small member.
func (e *Entry) RecordMember(c *Change, many Op) {
	const fewChanges, maxFieldBytes = 64, 32 << 10
	tx, n := e.tx, len(e.tx.changes)
	e.Record(c)
	// A savepoint could not take a member out again.
	if n < fewChanges || len(tx.changes) != n+1 || !tx.Recording() || tx.Undoable() {
		return
	}
	run, last := &tx.changes[n-1], &tx.changes[n]
	if run.Op != c.Op && run.Op != many || !last.Repeats(run) || len(run.Field)+len(last.Field) > maxFieldBytes {
		return
	}
	if run.Op != many {
		run.Op, run.Field = many, pack.Append(nil, run.Field)
	}
	run.Field, tx.changes = pack.Append(run.Field, last.Field), tx.changes[:n]
}

func (e *Entry) announce(c *Change) {
	tx := e.tx
	tx.spend(len(c.Field)+len(c.Value), true)
	if tx.store.pins.Load() != 0 {
		e.preserve()
	}
	tx.changeCount++
	tx.written |= 1 << e.shardIndex
	e.shard.counts.Changes++
	e.shard.writtenAt = uint32(tx.now)
	if r := e.current(); r != nil && r.isObject() {
		e.watchGrowth()
	}
	if tx.store.newObserver.Load() != nil && !e.isCopy() {
		tx.Observer().Changing(*e, c.Op, c.Event)
	}
	if tx.details != 0 {
		c.DB, c.Key, c.Step, c.Was = e.db, e.key, tx.step, e.Kind()
		if c.Kind == None {
			c.Kind = c.Was
		}
		tx.record(*c)
	}
}

func (tx *Tx) record(c Change) {
	if !tx.Recording() {
		if n := len(tx.changes); n > 0 && c.Repeats(&tx.changes[n-1]) {
			tx.changes[n-1].Incidental = tx.changes[n-1].Incidental && c.Incidental
			return
		}
		c.Field, c.Value = nil, nil
	}
	tx.append(c)
}

// Repeats reports whether the change is just more of the same event as the one before it.
func (c *Change) Repeats(last *Change) bool {
	return c.Op.OnEntry() && last.Op.OnEntry() && c.Step == last.Step && c.Event == last.Event &&
		c.DB == last.DB && c.Was != None && string(c.Key) == string(last.Key)
}

// append copies the change's bytes, which may belong to a record or a script.
func (tx *Tx) append(c Change) {
	if n := len(tx.changes); n > 0 && string(c.Key) == string(tx.changes[n-1].Key) {
		c.Key = tx.changes[n-1].Key
	} else {
		c.Key = tx.Keep(c.Key)
	}
	const longBytes = 64 << 10
	c.Field = tx.Keep(c.Field)
	if len(c.Value) > longBytes && tx.Budget != nil && tx.Budget.Lasts(c.Value) {
		tx.heldBytes += len(c.Value) // the log will have a copy
	} else {
		c.Value = tx.Keep(c.Value)
	}
	tx.changes = append(tx.changes, c)
}

// Keep returns a copy of b that is good until the transaction commits.
func (tx *Tx) Keep(b []byte) []byte {
	const blockBytes = 16 << 10
	tx.heldBytes += len(b)
	if len(b) > blockBytes/4 {
		return append([]byte(nil), b...)
	}
	if len(b) > cap(tx.block)-len(tx.block) {
		tx.block = make([]byte, 0, min(2*cap(tx.block)+2*len(b), blockBytes))
	}
	start := len(tx.block)
	tx.block = append(tx.block, b...)
	return tx.block[start:len(tx.block):len(tx.block)]
}
