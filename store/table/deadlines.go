package table

import (
	"math"
	"slices"

	"gridis/store/alloc"
)

// Never is the deadline of something that has none.
const Never = math.MaxInt64

const maxRegionCount = 32

// Deadlines finds the elements of a table that are due, for under a byte each.
//
// A heap of deadlines would cost more than the slot does, and need mending
// whenever an element moved or was deleted. Instead hash space is cut into
// regions of a few dozen elements, and a tree holds a lower bound on the
// deadlines of each. Only an earlier deadline has to be noted. A bound that
// has gone stale costs one needless look at its region, which corrects it.
type Deadlines struct {
	bounds []int64 // node i has children 2i and 2i+1; the second half is the regions
}

// Earliest is a time before which nothing is due.
func (d *Deadlines) Earliest() int64 {
	if d.bounds == nil {
		return Never
	}
	return d.bounds[1]
}

// Note records a deadline given to an element of t.
func (d *Deadlines) Note(t *Table, hash uint32, deadline int64) {
	if d.bounds == nil {
		d.bounds = []int64{Never, Never}
	}
	d.fit(t.Len())
	regions := len(d.bounds) / 2
	for node := regions + int(uint64(hash)*uint64(regions)>>32); node > 0 && deadline < d.bounds[node]; node /= 2 {
		d.bounds[node] = deadline
	}
}

// TakeDue appends the elements of the most overdue region whose deadline is
// before now. The caller must remove them, or Note them again.
func (d *Deadlines) TakeDue(due []Slot, t *Table, now int64, deadline func(alloc.Ref) int64) []Slot {
	d.fit(t.Len())
	regions, node := len(d.bounds)/2, 1
	for node < regions {
		node *= 2
		if d.bounds[node+1] < d.bounds[node] {
			node++
		}
	}
	start := len(due)
	due, _ = d.appendRegion(due, t, node)
	bound, kept := int64(Never), due[:start]
	for _, slot := range due[start:] {
		if at := deadline(slot.Ref()); at < now {
			kept = append(kept, slot)
		} else {
			bound = min(bound, at)
		}
	}
	d.setBound(node, bound)
	if d.bounds[1] == Never {
		d.bounds = nil
	}
	return kept
}

// appendRegion adds the elements of a region, and starts loading their cells. It also returns the first hash of the next region.
func (d *Deadlines) appendRegion(slots []Slot, t *Table, node int) (_ []Slot, next uint32) {
	regions := len(d.bounds) / 2
	width := 1 << 32 / uint64(regions)
	first := uint64(node-regions) * width
	for slot := range t.From(uint32(first)) {
		if uint64(slot.Hash()) >= first+width {
			break
		}
		t.heap.Prefetch(slot.Ref())
		slots = append(slots, slot)
	}
	return slots, uint32(first + width)
}

// setBound corrects the bound of a region, and those above it.
func (d *Deadlines) setBound(node int, bound int64) {
	d.bounds[node] = bound
	for ; node > 1; node /= 2 {
		d.bounds[node/2] = min(d.bounds[node], d.bounds[node^1])
	}
}

// Clone returns an independent copy.
func (d *Deadlines) Clone() Deadlines { return Deadlines{slices.Clone(d.bounds)} }

// fit adds or drops levels as the table grows or shrinks. A new region takes its parent's bound.
func (d *Deadlines) fit(elements int) {
	for elements > maxRegionCount*len(d.bounds)/2 {
		grown := make([]int64, 2*len(d.bounds))
		for node := copy(grown, d.bounds); node < len(grown); node++ {
			grown[node] = grown[node/2]
		}
		d.bounds = grown
	}
	for len(d.bounds) > 2 && elements < maxRegionCount/8*len(d.bounds)/2 {
		d.bounds = slices.Clone(d.bounds[:len(d.bounds)/2])
	}
}
