package store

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

// recordContents replaces the latest change, by which the entry has come from another key, by its contents.
// What remains of that change is its event.
func (e *Entry) recordContents() {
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
