// Package scheduler keeps one tenant's timers, and runs each due time once.
//
// A timer's home is the shard of its command's first key, or else of its name.
// It changes only in a transaction that holds its home, and a run adds the other
// shards of its command. So the command's writes, the timer's next due time and
// the events commit together. An edit also holds the shard of the name, which
// keeps two timers with different homes from getting one name.
//
// Locks are taken in this order: shards, then the Scheduler's mutex.
package scheduler

import (
	"context"
	"iter"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tidwall/btree"

	"gridis/pubsub/journal"
	"gridis/store"
)

// Options are the settings that may change while a Scheduler runs.
type Options struct {
	HistoryLength int
	// MaxCatchUp is the most missed runs that RunAll makes up.
	MaxCatchUp int
	// GraceMillis is how late a run may start and not count as missed.
	GraceMillis int
	// MaxResultBytes is the largest result that an event shows.
	MaxResultBytes int
}

// Env is what a Scheduler needs from the server around it.
type Env struct {
	NewRunner NewRunner
	// Now is the wall clock, which may step either way.
	Now func() time.Time
	// Member names this server in events.
	Member string
}

// Scheduler has a goroutine only while something is due.
type Scheduler struct {
	// Env must be set before the first timer is.
	Env      Env
	store    *store.Store
	journals *journal.Set
	options  atomic.Pointer[Options]
	bytes    atomic.Int64

	ctx     context.Context
	cancel  func()
	workers sync.WaitGroup
	slots   chan struct{} // one for each run that is going shard by shard
	runner  Runner        // the working goroutine's

	mu         sync.Mutex
	timers     *btree.BTreeG[*timer] // by hash, so that a cursor is a number
	queues     [store.ShardCount]queue
	led        store.Shards
	running    map[string]store.Shards // each run's home, until its end has been committed
	processors map[string]int          // how many timers invoke each
	alarm      *time.Timer
	working    bool
}

// New returns a Scheduler that leads every shard, and needs Configure. Its events go in the journal named Journal.
func New(data *store.Store, journals *journal.Set) *Scheduler {
	const maxLongRuns = 16
	s := &Scheduler{
		store: data, journals: journals, slots: make(chan struct{}, maxLongRuns), timers: newTree(byName),
		led: store.AllShards, running: map[string]store.Shards{}, processors: map[string]int{},
	}
	s.ctx, s.cancel = context.WithCancel(context.Background())
	return s
}

func newTree(less func(a, b *timer) bool) *btree.BTreeG[*timer] {
	return btree.NewBTreeGOptions(less, btree.Options{NoLocks: true})
}

// Configure applies from the next run on.
func (s *Scheduler) Configure(options Options) { s.options.Store(&options) }

// Bytes is the memory that the timers hold.
func (s *Scheduler) Bytes() int64 { return s.bytes.Load() }

// Close waits for the runs under way. No more start. The caller must hold no shard.
func (s *Scheduler) Close() {
	s.mu.Lock()
	s.cancel()
	s.arm()
	s.mu.Unlock()
	s.workers.Wait()
}

func (s *Scheduler) now() int64 { return s.Env.Now().UnixMilli() }

// Locks is the shards that an edit of a timer must hold. That can change until they are held, so ask again then.
func (s *Scheduler) Locks(name string) store.Shards {
	s.mu.Lock()
	defer s.mu.Unlock()
	shards := store.ShardOf([]byte(name)) | s.running[name]
	for t := range s.named(name) {
		shards |= t.shard()
	}
	return shards
}

// find passes over a timer whose home is not led, which this server may not show.
func (s *Scheduler) find(name string, led store.Shards) *timer {
	s.mu.Lock()
	defer s.mu.Unlock()
	for t := range s.named(name) {
		if led.Covers(t.shard()) {
			return t
		}
	}
	return nil
}

// named needs the mutex. A name has two homes only while the logs of both have yet to apply its move.
func (s *Scheduler) named(name string) iter.Seq[*timer] {
	return func(yield func(*timer) bool) {
		s.timers.Ascend(probe(name, 0), func(t *timer) bool { return t.name == name && yield(t) })
	}
}

// Homes is the shards that have a timer of this name.
func (s *Scheduler) Homes(name string) (homes store.Shards) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for t := range s.named(name) {
		homes |= t.shard()
	}
	return homes
}

// replace puts t in old's place, in a way that tx can undo. Either may be nil.
func (s *Scheduler) replace(tx *store.Tx, old, t *timer) {
	if tx.Undoable() {
		tx.OnUndo(0, func() { s.swap(t, old) })
	}
	s.swap(old, t)
}

func (s *Scheduler) swap(old, t *timer) {
	s.mu.Lock()
	defer s.mu.Unlock()
	sameSpec := old != nil && t != nil && old.spec == t.spec
	if old != nil {
		s.dequeue(old)
		s.account(old, -1, sameSpec)
		if !sameSpec {
			s.timers.Delete(old)
		}
	}
	if t != nil {
		s.timers.Set(t)
		s.account(t, 1, sameSpec)
		s.enqueue(t)
	}
}

func (s *Scheduler) account(t *timer, sign int, sameSpec bool) {
	s.bytes.Add(int64(sign) * t.bytes())
	if sameSpec {
		return
	}
	if processor := t.decode().Processor; processor != "" {
		s.processors[processor] += sign
		if s.processors[processor] == 0 {
			delete(s.processors, processor)
		}
	}
}
