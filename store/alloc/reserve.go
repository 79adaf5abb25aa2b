//go:build (linux || darwin) && !race

package alloc

import (
	"sync"
	"sync/atomic"
)

// A failure to map a slab cannot be undone in the middle of a change. So some address space is kept in reserve, never
// touched. The first failure gives it back, which leaves room for the work under way and for the Go heap, and
// Exhausted then keeps new work from starting.
const reserveBytes = 4 * arenaBytes

var reserve reserved

type reserved struct {
	spent  atomic.Bool
	mu     sync.Mutex
	memory []byte
}

func (r *reserved) refill() {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.memory != nil {
		return
	}
	// It takes back only what the process can do without.
	if memory, err := tryMap(2 * reserveBytes); err == nil {
		unmap(memory[reserveBytes:])
		r.memory = memory[:reserveBytes]
	}
	r.spent.Store(r.memory == nil)
}

// spend reports whether there was anything to give back.
func (r *reserved) spend() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.memory == nil {
		return false
	}
	unmap(r.memory)
	r.memory = nil
	r.spent.Store(true)
	return true
}

// Exhausted reports whether the system has refused memory, and little of what was mapped before is free.
func Exhausted() bool { return reserve.spent.Load() && pages.spareBytes() < arenaBytes }

// CanAllocate reports whether the system would give a cell of this size.
func CanAllocate(size int) bool {
	if size <= MaxStableBytes {
		return !Exhausted()
	}
	memory, err := tryMap(CellSize(size) + arenaBytes)
	if err == nil {
		unmap(memory)
	}
	return err == nil
}
