// Package store holds one tenant's keys, and is the only place where they change.
//
// Keys are spread over shards by their Redis Cluster slot. A Tx locks some
// shards, reads and changes entries in them, and yields Change records, from
// which everything else learns what happened. Strings are built in; each
// collection type is a sub-package that keeps its elements in an Entry.
package store

import (
	"cmp"
	"iter"
	"log/slog"
	"sync/atomic"

	"gridis/store/alloc"
	"gridis/store/table"
)

// Options configures a Store.
type Options struct {
	// Number names the tenant in the log.
	Number uint64
	// Seed keys the hash function. Scan cursors hold for as long as it does.
	Seed uint64
	// Log, if not nil, decides when a transaction is committed.
	Log Log
	// ExpireElements removes the elements that are due from an entry whose
	// element deadline has passed, and sets the next one.
	ExpireElements func(Entry)
	// Copy makes the changes that build an entry. It is needed once there is a Placement.
	Copy func(e *Entry, emit func(*Change))
	// Fenced, if not nil, reports whether a key is promised to a transaction, and so must neither expire nor be evicted.
	Fenced func(key []byte) bool
	// Pinned, if not nil, reports whether a key must never be evicted.
	Pinned func(key []byte) bool
	// Logger takes the messages of the store, and of what is kept in it. Nil is slog's default.
	Logger *slog.Logger
}

// Packing says how large a collection may grow and still be packed in its key's record.
type Packing struct {
	HashFields, HashValueBytes         int
	SetIntegers                        int
	SetMembers, SetValueBytes          int
	SortedSetMembers, SortedValueBytes int
	ListSize                           int // elements if positive; -1 to -5 mean 4 KB to 64 KB
	StreamChunkEntries                 int
	StreamChunkBytes                   int
	StreamTokens, StreamTokenSeconds   int // the defaults of stream.Idempotence
	SparseHyperLogLogBytes             int
}

// Store is safe for concurrent use, through one Tx per goroutine.
type Store struct {
	shards    [ShardCount]shard // first, and so aligned
	options   Options
	shared    bool // the Log is a SharedLog
	sorts     []Sort
	rejects   rejects
	led       atomic.Uint32 // Shards
	packing   atomic.Pointer[Packing]
	placement atomic.Pointer[placement]
	demand    demand
	earliest  atomic.Int64  // no key is due before this
	sparse    atomic.Uint32 // the Shards that may be worth compacting

	newObserver atomic.Pointer[func(*Tx) Observer]
	policy      atomic.Uint32
	pins        atomic.Int32 // that views have on spaces
	following   atomic.Bool

	stalled atomic.Int32 // transactions that have waited long for a lock, and still do

	_       [64]byte // all read what is above, and writers change what is below
	account Account
	victims victims

	Relocations Relocations
}

// A shard is two cache lines. What every transaction writes is in the first, so that only one moves between cores.
type shard struct {
	lock      latch
	epoch     uint32  // counts changes of layout, so that an Entry knows to look again
	writtenAt uint32  // the low bits of the latest writer's time
	pending   *Commit // the latest transaction that changed the shard
	counts    Counts
	usage     alloc.Usage
	booked    booking
	byDB      atomic.Pointer[[]atomic.Pointer[space]] // atomic because Prefetch holds no lock
}

// New returns an empty store.
func New(options Options) *Store {
	options.Logger = cmp.Or(options.Logger, slog.Default())
	s := &Store{options: options}
	_, s.shared = options.Log.(SharedLog)
	for i := range s.shards {
		s.shards[i].lock.init()
	}
	s.earliest.Store(table.Never)
	s.packing.Store(&Packing{})
	s.SetPlacement(Placement{})
	s.Lead(AllShards)
	return s
}

// Number is Options.Number.
func (s *Store) Number() uint64 { return s.options.Number }

// Logger is Options.Logger.
func (s *Store) Logger() *slog.Logger { return s.options.Logger }

// Shared reports whether the store's Log is a SharedLog.
func (s *Store) Shared() bool { return s.shared }

// Lead says which shards hold the truth, and so may be served. The others are being
// loaded, or copy another server's, so nothing in them expires or is evicted.
func (s *Store) Lead(shards Shards) {
	if before := Shards(s.led.Swap(uint32(shards))); !before.Covers(shards) {
		s.PostponeExpiry()
	}
}

// Led is what Lead was last given. It may change at any moment, so a transaction asks Tx.Led.
func (s *Store) Led() Shards { return Shards(s.led.Load()) }

// SetPacking applies to collections as they next change.
func (s *Store) SetPacking(p Packing) { s.packing.Store(&p) }

// Settled runs view between transactions, so that it sees nothing that is yet to
// be logged or may be undone. It must be brief, and the caller must hold no shard.
func (s *Store) Settled(view func()) {
	for i := range s.shards {
		s.shards[i].lock.wait(nil, nil)
	}
	defer s.unlock(AllShards)
	view()
}

// Reseed replaces Options.Seed, and reports false if the store holds keys and so
// cannot. Every shard must be locked, and no Place may be made meanwhile or kept.
func (tx *Tx) Reseed(seed uint64) bool {
	for i := range tx.store.shards {
		for _, sp := range tx.store.shards[i].spaces() {
			if sp.keys.Len() > 0 {
				return false
			}
		}
	}
	tx.store.options.Seed = seed
	return true
}

// Close frees the store's memory, leaving it empty.
func (s *Store) Close() {
	for i := range s.shards {
		sh := &s.shards[i]
		sh.lock.wait(nil, nil)
		sh.wipe()
		sh.lock.unlock()
	}
}

// Wipe empties the locked shards of keys and of their own definitions, and records nothing.
func (tx *Tx) Wipe() {
	for _, sort := range tx.store.sorts {
		if !sort.Shared {
			sort.Wipe(tx)
			tx.store.rejects.wipe(sort.Name, tx.locked)
		}
	}
	for i := range tx.locked.All() {
		tx.store.shards[i].wipe()
	}
}

func (sh *shard) wipe() {
	for _, sp := range sh.spaces() {
		sp.release()
	}
	sh.byDB.Store(nil)
	sh.pending = nil
	sh.epoch++
}

// spaces yields those of the databases that have been written.
func (sh *shard) spaces() iter.Seq2[int, *space] {
	return func(yield func(int, *space) bool) {
		for i := range sh.databases() {
			if sp := sh.space(databaseAt(i)); sp != nil && !yield(databaseAt(i), sp) {
				return
			}
		}
	}
}

func (sh *shard) databases() []atomic.Pointer[space] {
	if byDB := sh.byDB.Load(); byDB != nil {
		return *byDB
	}
	return nil
}

func (sh *shard) space(db int) *space {
	if byDB := sh.databases(); uint(indexOf(db)) < uint(len(byDB)) {
		return byDB[indexOf(db)].Load()
	}
	return nil
}

func (sh *shard) setSpace(db int, sp *space) {
	if old := sh.databases(); indexOf(db) >= len(old) {
		grown := make([]atomic.Pointer[space], max(2*len(old), indexOf(db)+1))
		for i := range old {
			grown[i].Store(old[i].Load())
		}
		sh.byDB.Store(&grown)
	}
	sh.databases()[indexOf(db)].Store(sp)
	sh.epoch++
}
