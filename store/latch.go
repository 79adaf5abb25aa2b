package store

import (
	"runtime"
	"sync/atomic"
)

// A latch is a shard's lock. Unlike a sync.Mutex it can be given up on, and it is never
// passed to a goroutine that has yet to wake: on a hot key that makes a convoy, in which
// every command waits for a goroutine switch.
//
// Anyone may take a free latch. Those who cannot stand in line, and the first in
// line, once it runs, claims the latch: from then on nobody else can take it.
type latch struct {
	state atomic.Uint32
	line  chan struct{} // holds the token of the first in line
	freed chan struct{} // wakes the claimant
}

const (
	held = 1 << iota
	claimed
	asleep // the claimant is
)

// spins take some tens of microseconds: most holders are done in well under the time
// that a hand-over takes. With one core, though, no holder runs while we spin.
var spins = 1 + min(runtime.NumCPU()-1, 1)<<15

func (l *latch) init() { l.line, l.freed = make(chan struct{}, 1), make(chan struct{}, 1) }

func (l *latch) tryLock() bool { return l.state.CompareAndSwap(0, held) }

// spin takes the latch if it soon has this state.
func (l *latch) spin(free uint32) bool {
	for range spins {
		if l.state.Load() == free && l.state.CompareAndSwap(free, held) {
			return true
		}
	}
	return false
}

func (l *latch) hasLine() bool { return len(l.line) > 0 }

// wait stands in line for the latch, and reports false if interrupt is closed first.
func (l *latch) wait(interrupt <-chan struct{}) bool {
	select {
	case l.line <- struct{}{}:
	case <-interrupt:
		return false
	}
	defer func() { <-l.line }()
	l.state.Or(claimed)
	for !l.spin(claimed) {
		if !l.state.CompareAndSwap(held|claimed, held|claimed|asleep) {
			continue
		}
		select {
		case <-l.freed:
		case <-interrupt:
			if l.state.And(^uint32(claimed|asleep))&asleep == 0 {
				<-l.freed // unlock has seen us asleep
			}
			return false
		}
	}
	return true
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
