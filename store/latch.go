package store

import (
	"runtime"
	"sync/atomic"
	"time"

	"gridis/store/cpu"
)

// A latch is a shard's lock. Unlike a sync.Mutex it can be given up on, and it is never
// passed to a goroutine that has yet to wake: on a hot key that makes a convoy, in which
// every command waits for a goroutine switch.
//
// Anyone may take a free latch. Those who cannot stand in line, and the first in
// line, once it runs, claims the latch: from then on nobody else can take it.
type latch struct {
	state atomic.Uint32
	*queue
}

type queue struct {
	line  chan struct{} // holds the token of the first in line
	freed chan struct{} // wakes the claimant
}

const (
	held = 1 << iota
	claimed
	asleep // the claimant waits on freed
)

// spins take about 20 µs in all, in which most holders are done. With one core, though, no holder runs while we spin.
var spins = min(runtime.NumCPU()-1, 1) * 20

// patience is how long a waiter sleeps before it takes the holder to be running long. Until then the likely cause is that
// the holder has lost its core, and the cure is to leave it ours. Starting another goroutine would only add a contender.
const patience = time.Millisecond

func (l *latch) init() { l.queue = &queue{make(chan struct{}, 1), make(chan struct{}, 1)} }

func (l *latch) tryLock() bool { return l.state.CompareAndSwap(0, held) }

// spin takes the latch if it soon has this state. It looks less and less often, since each look takes the cache line from the holder.
func (l *latch) spin(free uint32) bool {
	for i := 0; ; i++ {
		if l.state.Load() == free && l.state.CompareAndSwap(free, held) {
			return true
		}
		if i == spins {
			return false
		}
		cpu.Pause(2 << min(i, 5))
	}
}

func (l *latch) hasLine() bool { return len(l.line) > 0 }

// wait stands in line for the latch, and reports false if interrupt is closed first. It calls stalled, unless nil, when patience runs out.
func (l *latch) wait(interrupt <-chan struct{}, stalled func()) bool {
	var timeout <-chan time.Time
	if stalled != nil {
		timeout = time.After(patience)
	}
	for first := false; !first; {
		select {
		case l.line <- struct{}{}:
			first = true
		case <-timeout:
			stalled()
		case <-interrupt:
			return false
		}
	}
	defer func() { <-l.line }()
	l.state.Or(claimed)
	for !l.spin(claimed) {
		if l.state.CompareAndSwap(held|claimed, held|claimed|asleep) && !l.sleep(interrupt, timeout, stalled) {
			return false
		}
	}
	return true
}

// sleep is the claimant's wait for an unlock. If it is interrupted, it gives up the claim.
func (l *latch) sleep(interrupt <-chan struct{}, timeout <-chan time.Time, stalled func()) bool {
	for {
		select {
		case <-l.freed:
			return true
		case <-timeout:
			stalled()
		case <-interrupt:
			if l.state.And(^uint32(claimed|asleep))&asleep == 0 {
				<-l.freed // unlock has seen us asleep
			}
			return false
		}
	}
}

// unlock reports whether the latch was held for so long that a claimant fell asleep.
func (l *latch) unlock() (slow bool) {
	if l.state.CompareAndSwap(held, 0) {
		return false
	}
	return l.unlockClaimed()
}

func (l *latch) unlockClaimed() (slow bool) {
	if slow = l.state.And(^uint32(held|asleep))&asleep != 0; slow {
		l.freed <- struct{}{}
	}
	return slow
}
