package store

import (
	"errors"

	"gridis/store/alloc"
	"gridis/store/table"
)

// ErrWrongType says that a key holds another kind of entry than the one asked for.
var ErrWrongType = errors.New("the key holds another kind of value")

// Entry is a key, present or not, within a transaction. It stays true however
// the key changes, but the bytes that it returns point into the store: they
// are good until the key next changes, and must be copied before they are
// written back to it.
type Entry struct {
	tx         *Tx
	shard      *shard
	key        []byte
	record     record // nil if the key does not exist
	payload    []byte
	epoch      uint32
	db         int
	hash       uint32
	ref        alloc.Ref
	shardIndex uint8
}

// Access says what a command's lookups mean, beyond their result.
type Access uint8

// The kinds of access, which combine.
const (
	Counted Access = 1 << iota // they count as hits and misses
	Touches                    // they count as use of the key
	Writes                     // its changes are ones that somebody asked for, unlike an expiry
)

// Prepare starts a command: places are those of its keys, if already known, in the order of use.
func (tx *Tx) Prepare(access Access, places []Place) {
	tx.access, tx.places, tx.placed, tx.deliberate = access, places, 0, tx.deliberate || access&Writes != 0
}

// CountLookups makes the command's lookups from now on Counted: it is a write that also reads.
func (tx *Tx) CountLookups() { tx.access |= Counted }

// Find looks up a key in the selected database, expiring it first if it is due.
// The key's shard must be locked, and its bytes must not be the store's own.
func (tx *Tx) Find(key []byte) (e Entry) {
	tx.find(&e, key)
	return e
}

// Open is Find for a key that must be missing or of this kind.
func (tx *Tx) Open(key []byte, kind Kind) (e Entry, err error) {
	err = tx.OpenInto(&e, key, kind)
	return e, err
}

// OpenInto is Open for the commonest commands. Copying an Entry that has just been filled in stalls the processor.
func (tx *Tx) OpenInto(e *Entry, key []byte, kind Kind) error {
	tx.find(e, key)
	if e.record != nil && e.record.kind() != kind {
		return ErrWrongType
	}
	return nil
}

// Peek is Find in any database, and counts as nothing.
func (tx *Tx) Peek(db int, key []byte) (e Entry) {
	tx.peek(&e, db, key)
	return e
}

// Holds reports whether a key is in a locked shard, and has not expired. Unlike Peek, it changes nothing.
func (tx *Tx) Holds(db int, key []byte) bool {
	if !tx.locked.Covers(ShardOf(key)) {
		return false
	}
	e := tx.Stored(db, key)
	return e.record != nil && !e.expired()
}

// Stored is Peek that expires nothing.
func (tx *Tx) Stored(db int, key []byte) Entry {
	place := tx.store.Place(key)
	e := Entry{tx: tx, shard: &tx.store.shards[place.shard], key: key, db: db, hash: place.hash, shardIndex: place.shard}
	e.load()
	return e
}

func (tx *Tx) find(e *Entry, key []byte) {
	if place := tx.nextPlace(key); place != nil {
		tx.peekAt(e, tx.db, place)
	} else {
		tx.peek(e, tx.db, key)
	}
	switch {
	case tx.access&Counted == 0:
	case e.record != nil:
		e.shard.counts.Hits++
	default:
		e.shard.counts.Misses++
		if tx.details.has(Misses) {
			tx.Emit(Change{Op: OpMiss, Key: key})
		}
	}
	if e.record != nil && tx.access&Touches != 0 {
		e.Touch()
	}
}

func (tx *Tx) peek(e *Entry, db int, key []byte) {
	place := tx.nextPlace(key)
	if place == nil {
		place = new(tx.store.Place(key))
	}
	tx.peekAt(e, db, place)
}

// nextPlace takes the next of the command's places, if it is that of these very bytes.
func (tx *Tx) nextPlace(key []byte) *Place {
	if tx.placed < len(tx.places) && len(key) > 0 {
		if next := &tx.places[tx.placed]; len(next.key) == len(key) && &next.key[0] == &key[0] {
			tx.placed++
			return next
		}
	}
	return nil
}

func (tx *Tx) peekAt(e *Entry, db int, place *Place) {
	e.tx, e.key, e.db, e.hash, e.shardIndex = tx, place.key, db, place.hash, place.shard
	e.shard = &tx.store.shards[place.shard%ShardCount]
	if tx.locked&place.Shard() == 0 {
		e.shard = tx.copies.shardFor(tx, db, place)
	}
	e.load()
	if e.record != nil && e.record[0]&(hasDeadline|hasElementDeadline) != 0 && e.record.due() < tx.now {
		if tx.hold.on {
			e.expireUndoably()
		} else {
			e.expire()
		}
	}
	tx.Work(1 + int(uint(len(e.payload))/bytesPerStep))
}

func (e *Entry) space() *space { return e.shard.space(e.db) }

func (e *Entry) load() {
	e.epoch = e.shard.epoch
	if sp := e.space(); sp != nil {
		for slots := sp.keys.Seek(e.hash); len(slots) > 0 && table.Slot(slots[0]).Has(e.hash); slots = slots[1:] {
			e.ref = table.Slot(slots[0]).Ref()
			e.record = sp.record(e.ref)
			var key []byte
			key, e.payload = e.record.contents()
			if string(key) == string(e.key) {
				return
			}
		}
	}
	e.ref, e.record, e.payload = 0, nil, nil
}

func (e *Entry) current() record {
	if e.epoch != e.shard.epoch {
		e.load()
	}
	return e.record
}

func (tx *Tx) entryAt(shardIndex, db int, slot table.Slot) Entry {
	sh := &tx.store.shards[shardIndex]
	e := Entry{tx: tx, shard: sh, epoch: sh.epoch, db: db, hash: slot.Hash(), ref: slot.Ref(), shardIndex: uint8(shardIndex)}
	e.record = sh.space(db).record(e.ref)
	e.key, e.payload = e.record.contents()
	return e
}

// Tx is the entry's transaction.
func (e *Entry) Tx() *Tx { return e.tx }

// Key is the entry's name.
func (e *Entry) Key() []byte { return e.key }

// Kept returns the same entry under a copy of its key, so that it is good until the transaction commits.
func (e *Entry) Kept() Entry {
	kept := *e
	kept.key = e.tx.Keep(e.key)
	return kept
}

// DB is the entry's database.
func (e *Entry) DB() int { return e.db }

// Exists reports whether the key is present.
func (e *Entry) Exists() bool { return e.current() != nil }

// Kind is the entry's type, or None.
func (e *Entry) Kind() Kind {
	if e.current() == nil {
		return None
	}
	return e.record.kind()
}

// Bytes is a string's value, or a packed collection. It is empty for a missing key.
func (e *Entry) Bytes() []byte {
	e.current()
	return e.payload
}

// Deadline is when the key expires in Unix milliseconds, or 0.
func (e *Entry) Deadline() int64 {
	if e.current() == nil {
		return 0
	}
	return e.record.deadline()
}

// ElementDeadline is a time before which none of the entry's elements expires, or 0.
func (e *Entry) ElementDeadline() int64 {
	if e.current() == nil {
		return 0
	}
	return e.record.elementDeadline()
}
