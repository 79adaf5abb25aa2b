package tenant

import (
	"slices"
	"sync"
	"sync/atomic"
)

// Busy is set while any script has run for so long that other commands are refused instead of kept waiting.
type Busy struct {
	state atomic.Pointer[busyState]

	mu      sync.Mutex
	reasons []*error // one for each such script, oldest first
}

type busyState struct {
	begun  chan struct{} // closed once there is a reason
	reason error
}

func (b *Busy) init() { b.state.Store(&busyState{begun: make(chan struct{})}) }

// Begin refuses commands with reason, those already waiting for a lock included, until end.
func (b *Busy) Begin(reason error) (end func()) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.reasons = append(b.reasons, &reason)
	if len(b.reasons) == 1 {
		begun := b.state.Load().begun
		b.state.Store(&busyState{begun, reason})
		close(begun)
	}
	return func() { b.end(&reason) }
}

func (b *Busy) end(reason *error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.reasons = slices.DeleteFunc(b.reasons, func(other *error) bool { return other == reason })
	if len(b.reasons) == 0 {
		b.init()
	} else {
		b.state.Store(&busyState{b.state.Load().begun, *b.reasons[0]})
	}
}

// Err is the reason for refusing commands, or nil.
func (b *Busy) Err() error { return b.state.Load().reason }
