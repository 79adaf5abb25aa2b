package tenant

import "sync/atomic"

// Busy is set while a script has held the tenant's locks for so long that other
// commands are refused instead of kept waiting.
type Busy struct{ next atomic.Pointer[busySpell] }

type busySpell struct {
	begun  chan struct{}
	reason error // set once begun is closed
}

// Begin refuses commands with reason, those already waiting for a lock
// included. Only the holder of every lock may call it, and then End.
func (b *Busy) Begin(reason error) {
	begun := b.next.Load().begun
	b.next.Store(&busySpell{begun, reason})
	close(begun)
}

// End lets commands in again.
func (b *Busy) End() { b.next.Store(&busySpell{begun: make(chan struct{})}) }

// Err is the reason for refusing commands, or nil.
func (b *Busy) Err() error { return b.next.Load().reason }
