package table

import (
	"math"
	"sort"

	"gridis/store/alloc"
)

// Slot is one element of a table: its hash above its Ref, so that slots order by hash.
type Slot uint64

// empty sorts after every slot, so a search needs no separate test for it.
const empty = math.MaxUint64

func slotOf(hash uint32, ref alloc.Ref) uint64 { return uint64(hash)<<32 | uint64(ref) }

// Hash is the hash that the element was inserted with.
func (s Slot) Hash() uint32 { return uint32(s >> 32) }

// Has reports whether the slot has an element with this hash.
func (s Slot) Has(hash uint32) bool { return s.Hash() == hash && s != empty }

// Ref is the element's cell.
func (s Slot) Ref() alloc.Ref { return alloc.Ref(s) }

const (
	splitCount = 6500 // a segment that fills up with more than this splits instead of growing
	mergeCount = 1000 // two halves with fewer than this between them merge
	maxCount   = 9000 // no segment holds more
)

// Even with the longest tail, a segment is a cell that a prefetch may read after it is freed.
const _ = uint(alloc.MaxStableBytes - 8*(2*maxCount+4*maxCount))

// A segment holds the elements whose hashes share their first depth bits.
//
// Slots are sorted by hash, and each is at its home or as soon after it as
// that order allows. Nothing wraps round: the last homes spill into a tail,
// and the very last slot stays empty. Only count and the slots' contents change.
type segment struct {
	slots []uint64
	cell  alloc.Ref
	homes uint32
	count uint32
	depth uint8
}

func (s *segment) home(hash uint32) int {
	return int(uint64(hash<<(s.depth%32)) * uint64(s.homes) >> 32)
}

// seek returns the first position that hash may occupy.
func (s *segment) seek(hash uint32) int {
	target, at := slotOf(hash, 0), s.home(hash)
	for limit := at + 32; at < limit; at++ {
		if s.slots[at] >= target {
			return at
		}
	}
	// Copying one table into another arrives in hash order, which makes one long run.
	rest := s.slots[at:]
	return at + sort.Search(len(rest), func(i int) bool { return rest[i] >= target })
}

// position returns where an element that must be present is.
func (s *segment) position(hash uint32, ref alloc.Ref) int {
	at := s.seek(hash)
	for s.slots[at] != slotOf(hash, ref) {
		at++
	}
	return at
}

// insert reports false if the segment needs rebuilding first.
func (s *segment) insert(hash uint32, ref alloc.Ref) bool {
	if s.count >= s.homes-s.homes/8 {
		return false
	}
	at := s.seek(hash)
	gap := at
	for s.slots[gap] != empty {
		gap++
	}
	if gap == len(s.slots)-1 {
		return false
	}
	if gap > at {
		copy(s.slots[at+1:gap+1], s.slots[at:gap])
	}
	s.slots[at] = slotOf(hash, ref)
	s.count++
	return true
}

func (s *segment) remove(hash uint32, ref alloc.Ref) {
	at := s.position(hash, ref)
	for next := s.slots[at+1]; next != empty && s.home(Slot(next).Hash()) <= at; next = s.slots[at+1] {
		s.slots[at] = next
		at++
	}
	s.slots[at] = empty
	s.count--
}

// build lays out sorted runs of slots, gaps allowed, in a segment about 70% full.
func build(heap *alloc.Heap, depth uint8, runs ...[]uint64) *segment {
	count := 0
	for _, run := range runs {
		for _, slot := range run {
			if slot != empty {
				count++
			}
		}
	}
	homes := count*10/7 + min(count/2, 32) + 4
	for tail := min(homes/4+1, 48); ; tail *= 4 {
		s := &segment{count: uint32(count), depth: depth}
		s.cell, _ = heap.Alloc((homes + tail) * 8)
		s.slots = heap.Words(s.cell)
		s.homes = uint32(len(s.slots) - tail)
		if s.fill(runs) {
			return s
		}
		heap.Free(s.cell)
	}
}

// fill reports false if the tail is too short to take another element afterwards.
func (s *segment) fill(runs [][]uint64) bool {
	for i := range s.slots {
		s.slots[i] = empty
	}
	next := 0
	for _, run := range runs {
		for _, slot := range run {
			if slot == empty {
				continue
			}
			next = max(next, s.home(Slot(slot).Hash()))
			if next >= len(s.slots)-2 {
				return false
			}
			s.slots[next] = slot
			next++
		}
	}
	return true
}
