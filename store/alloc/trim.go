//go:build (linux || darwin) && !race

package alloc

import (
	"maps"
	"slices"
	"sync"
)

const (
	// spareBytes is the most that a collapse may add to resident memory.
	spareBytes = chunkBytes / 64
	// maxCollapses bounds the work of one Trim. Each copies a chunk.
	maxCollapses = 32
)

// trimming lets one Trim run at a time.
var trimming sync.Mutex

// Trim gives the system the freed slabs that were kept for quick reuse, and makes a huge page of each chunk that has filled.
//
// A lookup in a large table misses the TLB twice, which huge pages cure. But asking for them in advance would round
// every gap and every untouched slab up to resident memory. So a chunk is collapsed only once it is all resident anyway.
func Trim() {
	trimming.Lock()
	defer trimming.Unlock()
	s := &pages
	s.mu.Lock()
	defer s.mu.Unlock()
	changed := slices.Collect(maps.Keys(s.changed))
	clear(s.changed)
	for _, c := range changed {
		s.coolWarm(c)
		s.enqueue(c)
	}
	for range min(len(s.filled), maxCollapses) {
		c := s.filled[0]
		s.filled, c.queued = s.filled[1:], false
		if c.isFilled() {
			s.collapse(c)
		}
	}
}

func (c *chunk) isFilled() bool { return c.state == small && c.free.count()*pageBytes <= spareBytes }

func (s *supply) enqueue(c *chunk) {
	if !c.queued && c.isFilled() {
		s.filled, c.queued = append(s.filled, c), true
	}
}

func (s *supply) coolWarm(c *chunk) {
	for c.warm.count() > 0 {
		for r := range c.warm.runs() {
			s.take(c, r)
			s.cool(c, r)
			break // the set may have changed meanwhile
		}
	}
}

// collapse unlocks while the system copies the chunk.
func (s *supply) collapse(c *chunk) {
	c.state = collapsing
	s.mu.Unlock()
	resident := residentBytes(c.memory) >= chunkBytes-spareBytes
	collapsed := resident && makeHuge(c.memory)
	s.mu.Lock()
	c.state = small
	switch {
	case collapsed:
		c.state = huge
	case !resident:
		s.enqueue(c) // some of its slabs have yet to be written
	}
}
