//go:build (linux || darwin) && !race

package alloc

import (
	"maps"
	"slices"
	"sync"
)

// maxCollapseGrowthBytes is the most that a collapse may add to resident memory.
const maxCollapseGrowthBytes = chunkBytes / 64

// trimming lets one Trim or Collapse run at a time.
var trimming sync.Mutex

// Trim gives the system the freed slabs that were kept for quick reuse, and finds the chunks that have filled.
func Trim() {
	trimming.Lock()
	defer trimming.Unlock()
	if reserve.spent.Load() {
		reserve.refill()
	}
	s := &pages
	s.mu.Lock()
	defer s.mu.Unlock()
	changed := slices.Collect(maps.Keys(s.changed))
	clear(s.changed)
	for _, c := range changed {
		s.coolWarm(c)
		s.enqueue(c)
	}
}

// Collapse makes a huge page of one chunk that has filled, and reports whether it did. That copies it, and may wait for the system.
//
// A lookup in a large table misses the TLB twice, which huge pages cure. But asking for them in advance would round
// every gap and every untouched slab up to resident memory. So a chunk is collapsed only once it is all resident anyway.
func Collapse() bool {
	trimming.Lock()
	defer trimming.Unlock()
	s := &pages
	s.mu.Lock()
	defer s.mu.Unlock()
	for looks := min(len(s.filled), 64); looks > 0; looks-- {
		c := s.filled[0]
		s.filled, c.queued = s.filled[1:], false
		if c.isFilled() && s.collapse(c) {
			return c.state == huge
		}
	}
	return false
}

func (c *chunk) isFilled() bool {
	return c.state == small && c.free.count()*pageBytes <= maxCollapseGrowthBytes
}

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

// collapse asks the system for a huge page if the chunk is resident, and reports whether it asked. It unlocks meanwhile.
func (s *supply) collapse(c *chunk) bool {
	c.state = collapsing
	s.mu.Unlock()
	resident := residentBytes(c.memory) >= chunkBytes-maxCollapseGrowthBytes
	collapsed := resident && makeHuge(c.memory)
	s.mu.Lock()
	c.state = small
	switch {
	case collapsed:
		c.state = huge
	case !resident:
		s.enqueue(c) // some of its slabs have yet to be written
	}
	return resident
}
