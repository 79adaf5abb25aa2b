package store

import "slices"

// This file is what a transaction needs in order to be one member's branch of a transaction that spans partitions.

// Only hides all but some of the locked shards, until restore. It is for a command that has only those to deal with.
func (tx *Tx) Only(shards Shards) (restore func()) {
	hidden := tx.locked &^ shards
	tx.locked &^= hidden
	return func() { tx.locked |= hidden }
}

// Changes is what Commit would return now, without what an Observer would add. It is good until the next change.
func (tx *Tx) Changes() []Change { return tx.changes }

// Extract takes those of the changes after the first few that pass a test out of the transaction, and undoes nothing.
// Their bytes are good until it commits.
func (tx *Tx) Extract(after int, test func(*Change) bool) (extracted []Change) {
	kept := slices.DeleteFunc(tx.changes[after:], func(c Change) bool {
		passes := test(&c)
		if passes {
			extracted = append(extracted, c)
		}
		return passes
	})
	tx.changes = tx.changes[:after+len(kept)]
	return extracted
}

// EmitAll is Emit for each of some messages.
func (tx *Tx) EmitAll(messages []Change) {
	for _, c := range messages {
		tx.Emit(c)
	}
}

// Adopt makes changes that were worked out elsewhere, or earlier, the transaction's own: whoever reads its changes
// hears of them with their events. The entries must be as they were then. With settled, they include all that
// an Observer would add to the entries.
func (tx *Tx) Adopt(changes []Change, settled bool, apply func(*Tx, *Change)) {
	details, led, event := tx.details, tx.led, tx.event
	defer func() { tx.details, tx.led, tx.event, tx.adopted, tx.settled = details, led, event, nil, false }()
	tx.details, tx.led, tx.settled = 0, 0, settled // only the records expire anything
	for i := range changes {
		c, recorded := &changes[i], len(tx.changes)
		tx.adopted, tx.event = c, c.Event
		apply(tx, c)
		if i == 0 || c.Step != changes[i-1].Step {
			tx.step++
		}
		own := *c
		own.Step, tx.changes = tx.step, tx.changes[:recorded]
		tx.append(own)
	}
}

// Adopted is the change that Adopt is applying, or nil, and whether Adopt was told that it is settled.
func (tx *Tx) Adopted() (c *Change, settled bool) { return tx.adopted, tx.settled }

// Name is a key in a database.
type Name struct {
	DB  int
	Key string
}

// copies holds entries that other members own, so that a command can run on them beside those of the locked shards.
type copies struct {
	missed []Name
	known  map[Name]bool
	shards map[uint8]*shard
}

// WithCopies runs work with some keys of other shards within reach. fill makes those that exist, and
// nobody hears of that. Changes to the copies are recorded as any are. It needs a savepoint.
// It returns the other keys that work has looked up outside the locked shards, and has taken to be missing.
func (tx *Tx) WithCopies(names []Name, fill, work func()) (missed []Name) {
	copies := &copies{known: map[Name]bool{}, shards: map[uint8]*shard{}}
	for _, name := range names {
		copies.known[name] = true
	}
	free := func() {
		for _, sh := range copies.shards {
			sh.wipe()
		}
	}
	tx.OnUndo(0, free)
	details, led, changeCount := tx.details, tx.led, tx.changeCount
	defer func() { tx.copies, tx.details, tx.led, tx.written = nil, details, led, tx.written&tx.locked }()
	// Their owners have seen to their expiry.
	tx.copies, tx.details, tx.led = copies, 0, led&tx.locked
	fill()
	tx.details, tx.changeCount = details, changeCount
	work()
	tx.garbage = append(tx.garbage, free)
	return copies.missed
}

// shardFor is where the copy of a key is, or would be.
func (c *copies) shardFor(tx *Tx, db int, place *Place) *shard {
	if c == nil {
		panic("store: a key used outside its lock")
	}
	if name := (Name{db, string(place.key)}); !c.known[name] {
		tx.Borrow(2 * (MapEntryBytes + len(name.Key)))
		c.known[name], c.missed = true, append(c.missed, name)
	}
	if c.shards[place.shard] == nil {
		c.shards[place.shard] = new(shard)
	}
	return c.shards[place.shard]
}

func (e *Entry) isCopy() bool { return e.tx.locked&(1<<e.shardIndex) == 0 }

// isApartFrom reports whether a record of one entry cannot name the other, since they are in different logs.
func (e *Entry) isApartFrom(other *Entry) bool {
	return e.isCopy() || other.isCopy() || e.tx.store.Spans(1<<e.shardIndex|1<<other.shardIndex)
}

// spellOut replaces the latest change, by which the entry has come from another key, by its contents.
// What remains of that change is its event.
func (e *Entry) spellOut() {
	tx := e.tx
	if !tx.Recording() {
		return
	}
	arrival := &tx.changes[len(tx.changes)-1]
	arrival.Op, arrival.Field, arrival.N = OpMoveOut, nil, 0
	tx.store.options.Copy(e, func(c *Change) {
		tx.spend(len(c.Field)+len(c.Value), true)
		c.Step, c.Was = tx.step, e.Kind()
		tx.append(*c)
	})
}
