// Package fence keeps keys for a transaction that holds no lock on them.
//
// A shard's lock is held for round trips at most. A transaction that spans partitions must also wait for disks, and a
// blocked command on another member for its turn, so each leaves a fence around its keys instead. Whoever
// has locked a shard looks for an Obstacle, and if there is one lets go of everything before it waits.
//
// Waiters take turns by age. One leaves a claim, which younger transactions that would raise a fence wait for. The oldest
// waits for no claim, so none starves.
package fence

import (
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"gridis/store"
)

// Kind is what a fence is for.
type Kind uint8

// The kinds.
const (
	Intent      Kind = iota // changes that are prepared, and yet to be applied or dropped
	Reservation             // a key that has become ready, kept for its oldest waiter
	claim
	readWindow // see Window
	writeWindow
)

// Fence is one that has been raised.
type Fence struct {
	kind          Kind
	age           int64 // of the Contender that it is for, unless it is an Intent
	raised        time.Time
	whole, shards store.Shards
	keys          []key   // in order
	window        *Window // that it is part of
	lifted        chan struct{}
}

// Table is a tenant's fences. It is safe for concurrent use, and empty when zero.
type Table struct {
	occupied atomic.Uint32 // the Shards that have any
	mu       sync.Mutex
	byShard  [store.ShardCount][]*Fence
}

// Contender is a transaction that may have to wait. It must Withdraw once it has no more need to.
type Contender struct {
	// Age is from NewAge, when it began. Lower is older.
	Age int64
	// Prepares says that it may raise fences of its own.
	Prepares bool
	// OnlyReads lets it pass a Window's reads.
	OnlyReads bool
	// Window, if not nil, is the one that it is part of.
	Window *Window

	claim *Fence
}

var latestAge atomic.Int64

// NewAge is the time in Unix nanoseconds. It never repeats, since of two equals neither would give way.
func NewAge() int64 {
	for now := time.Now().UnixNano(); ; {
		if latest := latestAge.Load(); latestAge.CompareAndSwap(latest, max(now, latest+1)) {
			return max(now, latest+1)
		}
	}
}

// Any reports whether some shards have a fence. It takes no lock.
func (t *Table) Any(shards store.Shards) bool { return store.Shards(t.occupied.Load())&shards != 0 }

// Raise fences a footprint, for a transaction of some age. An Intent or a Reservation needs its shards locked.
func (t *Table) Raise(kind Kind, f Footprint, age int64) *Fence {
	fence := newFence(kind, f, age)
	t.mu.Lock()
	defer t.mu.Unlock()
	t.add(fence)
	return fence
}

func newFence(kind Kind, f Footprint, age int64) *Fence {
	keys := slices.Clone(f.keys)
	slices.Sort(keys)
	return &Fence{kind: kind, age: age, raised: time.Now(), whole: f.Whole, shards: f.Shards(), keys: keys, lifted: make(chan struct{})}
}

func (t *Table) add(f *Fence) {
	for i := range f.shards.All() {
		t.byShard[i] = append(t.byShard[i], f)
	}
	t.occupied.Or(uint32(f.shards))
}

// Lift removes a fence, once, and wakes whoever waits for it.
func (t *Table) Lift(f *Fence) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for i := range f.shards.All() {
		t.byShard[i] = slices.DeleteFunc(t.byShard[i], func(other *Fence) bool { return other == f })
		if len(t.byShard[i]) == 0 {
			t.occupied.And(^(uint32(1) << i))
		}
	}
	close(f.lifted)
}

// Holds reports whether a key is behind a fence of some kind.
func (t *Table) Holds(kind Kind, name []byte) bool {
	return t.occupied.Load() != 0 && t.HoldsAny(kind, Around(name))
}

// HoldsAny is Holds for any part of a footprint.
func (t *Table) HoldsAny(kind Kind, need Footprint) bool {
	return t.find(need, func(f *Fence) bool { return f.kind == kind }) != nil
}

// Obstacle returns what a transaction that needs a footprint must wait for, or nil.
func (t *Table) Obstacle(need Footprint, c *Contender) *Fence { return t.find(need, c.yieldsTo) }

func (c *Contender) yieldsTo(f *Fence) bool {
	switch f.kind {
	case Reservation: // if an older waiter yielded, two that need each other's keys would wait for ever; so would a Window and its waiter
		return f.age < c.Age && c.Window == nil
	case claim:
		return c.Prepares && f.age < c.Age
	case readWindow, writeWindow:
		return f.window != c.Window && (f.kind == writeWindow || !c.OnlyReads)
	default:
		return true
	}
}

func (t *Table) find(need Footprint, counts func(*Fence) bool) *Fence {
	if !t.Any(need.Shards()) {
		return nil
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.youngest(need, counts)
}

// youngest prefers the youngest claim, so that waiters wake one after another, and not all at once.
func (t *Table) youngest(need Footprint, counts func(*Fence) bool) (found *Fence) {
	consider := func(f *Fence) {
		if counts(f) && (found == nil || f.age > found.age) {
			found = f
		}
	}
	for i := range need.Whole.All() {
		for _, f := range t.byShard[i] {
			if f.kind != Reservation { // its holder may have to search the shard first
				consider(f)
			}
		}
	}
	for _, k := range need.keys {
		for _, f := range t.byShard[k%store.ShardCount] {
			if _, holds := slices.BinarySearch(f.keys, k); holds || f.whole.Covers(k.shard()) {
				consider(f)
			}
		}
	}
	return found
}

const (
	// A fence that has stood for longer than usualLife is waiting for a failover. A claim would only keep others waiting too.
	usualLife = 250 * time.Millisecond
	// patience is how long a fence is waited for. Whoever gives up looks again for the keys' leader.
	patience = time.Second
)

// Claim takes a place in line behind an obstacle. It comes before the shards are unlocked.
func (t *Table) Claim(need Footprint, c *Contender, obstacle *Fence) {
	earlier := c.claim
	c.claim = nil
	if obstacle.kind == claim || time.Since(obstacle.raised) < usualLife {
		c.claim = t.Raise(claim, need, c.Age)
	}
	if earlier != nil {
		t.Lift(earlier)
	}
}

// Withdraw gives up any place in line.
func (t *Table) Withdraw(c *Contender) {
	if c.claim != nil {
		t.Lift(c.claim)
		c.claim = nil
	}
}

// Await waits until it is time to look again, and reports false if the fence has stood for too long to be worth
// waiting for, and for longer than atLeast.
func (f *Fence) Await(atLeast time.Duration) bool {
	if time.Since(f.raised) > max(patience, atLeast) {
		return false
	}
	timer := time.NewTimer(usualLife)
	defer timer.Stop()
	select {
	case <-f.lifted:
	case <-timer.C:
	}
	return true
}
