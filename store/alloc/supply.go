//go:build (linux || darwin) && !race

package alloc

import (
	"sync"
	"unsafe"
)

// supply is the process's pages, in chunks. A request goes to the chunk whose longest free run is the
// shortest that will do. So chunks fill up, and can become huge pages, and others empty, and can be given back.
type supply struct {
	mu        sync.Mutex
	byAddress map[uintptr]*chunk
	byLongest [maxChunkPages + 1]*chunk
	arena     []byte // mapped, and not yet a chunk
	warmPages int
	freePages int                 // in chunks
	changed   map[*chunk]struct{} // since the last Trim
	filled    []*chunk            // those that wait to be collapsed, oldest first
}

var pages = supply{byAddress: map[uintptr]*chunk{}, changed: map[*chunk]struct{}{}}

// lend returns a span of between least and most pages.
func (s *supply) lend(least, most int) []byte {
	s.mu.Lock()
	defer s.mu.Unlock()
	c := s.chunkWith(least)
	r := c.bestFit(least)
	r.pages = min(r.pages, most)
	s.take(c, r)
	s.changed[c] = struct{}{}
	return c.span(r)
}

func (s *supply) chunkWith(pages int) *chunk {
	for _, c := range s.byLongest[pages:] {
		if c != nil {
			return c
		}
	}
	if len(s.arena) == 0 {
		s.arena = mapArena()
	}
	c := &chunk{memory: s.arena[:chunkBytes]}
	s.arena = s.arena[chunkBytes:]
	s.byAddress[addressOf(c.memory)] = c
	c.free.add(run{0, chunkPages})
	s.freePages += chunkPages
	s.list(c)
	return c
}

func (s *supply) take(c *chunk, r run) {
	s.unlist(c)
	s.warmPages -= c.warm.count()
	c.free.remove(r)
	s.freePages -= r.pages
	c.warm.remove(r)
	s.warmPages += c.warm.count()
	s.list(c)
}

func (s *supply) put(c *chunk, r run) {
	s.unlist(c)
	c.free.add(r)
	s.freePages += r.pages
	s.list(c)
}

// spareBytes is what can be lent without mapping more.
func (s *supply) spareBytes() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.arena) + s.freePages*pageBytes
}

// MappedBytes is the most that the process's slabs can keep resident outside the Go heap.
func MappedBytes() int64 {
	s := &pages
	s.mu.Lock()
	defer s.mu.Unlock()
	return int64(len(s.byAddress)*chunkBytes+(s.warmPages-s.freePages)*pageBytes) + largeBytes.Load()
}

// takeBack keeps a few megabytes resident for quick reuse, and gives the system the rest.
func (s *supply) takeBack(span []byte) {
	const maxWarmBytes = 8 << 20
	s.mu.Lock()
	defer s.mu.Unlock()
	address := addressOf(span)
	c, r := s.byAddress[address&^(chunkBytes-1)], run{int(address%chunkBytes) / pageBytes, len(span) / pageBytes}
	s.changed[c] = struct{}{}
	if s.warmPages*pageBytes+len(span) > maxWarmBytes && c.state != collapsing {
		s.cool(c, r)
		return
	}
	s.put(c, r)
	c.warm.add(r)
	s.warmPages += r.pages
}

// cool gives the system a run that has been taken, and frees it. It unlocks meanwhile.
func (s *supply) cool(c *chunk, r run) {
	wasHuge := c.state == huge
	if wasHuge { // and so even its gaps are resident
		s.warmPages += c.free.count() - c.warm.count()
		c.state, c.warm = small, c.free
	}
	s.mu.Unlock()
	if wasHuge {
		splitHuge(c.memory)
	}
	discard(c.span(r))
	s.mu.Lock()
	s.put(c, r)
}

func (s *supply) list(c *chunk) {
	c.longest = 0
	for r := range c.free.runs() {
		c.longest = max(c.longest, r.pages)
	}
	c.prev, c.next = nil, s.byLongest[c.longest]
	if c.next != nil {
		c.next.prev = c
	}
	s.byLongest[c.longest] = c
}

func (s *supply) unlist(c *chunk) {
	if c.next != nil {
		c.next.prev = c.prev
	}
	if c.prev != nil {
		c.prev.next = c.next
	} else {
		s.byLongest[c.longest] = c.next
	}
}

func addressOf(memory []byte) uintptr { return uintptr(unsafe.Pointer(&memory[0])) }
