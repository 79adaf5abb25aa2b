package topology

import (
	"math"
	"slices"
)

// This file evens out the members' memory. A member's fill is the share of its limit that its replicas use. Each step that
// is proposed here leaves every member that gains emptier than the fullest that loses was, so the steps come to an end.

// Usage is how much the partitions hold, and the members may.
type Usage struct {
	Sizes [Partitions]int64 // of one replica
	// Limits has each member's maxmemory, or 0 if it has none. A member that is not here is given nothing.
	Limits map[uint64]int64
}

// A gauge is a Usage, added up by member.
type gauge struct{ used, limits map[uint64]float64 }

func (t *Topology) measure(u *Usage) gauge {
	g := gauge{map[uint64]float64{}, map[uint64]float64{}}
	ample := float64(1 << 30) // stands in for no limit, so that small differences move nothing
	for i, size := range u.Sizes {
		ample += float64(size)
		for _, id := range t.Groups[i].Replicas {
			g.used[id] += float64(size)
		}
	}
	for _, m := range t.Members {
		if limit, known := u.Limits[m.ID]; known && m.Health == Alive && !m.Leaving {
			g.limits[m.ID] = float64(limit)
			if limit == 0 {
				g.limits[m.ID] = ample
			}
		}
	}
	return g
}

// fullest is the highest fill among some members, if each had bytes more. One that is not usable counts as unusable.
func (g gauge) fullest(members []uint64, bytes int64, unusable float64) (fill float64) {
	for _, id := range members {
		if limit, usable := g.limits[id]; usable {
			fill = max(fill, (g.used[id]+float64(bytes))/limit)
		} else {
			fill = max(fill, unusable)
		}
	}
	return fill
}

// relief is what it is worth to move bytes from some members to others, or 0 if too little: how far it lowers the sum of
// a steep function of their fills. The difference that is needed shrinks with the room that is left.
func (g gauge) relief(from, to []uint64, bytes int64) (worth float64) {
	before, after := g.fullest(from, 0, 0), g.fullest(to, bytes, math.Inf(1))
	if len(to) == 0 || after > 1 || before-after < max((1-before)/8, 1.0/256) {
		return 0
	}
	strain := func(id uint64, bytes int64) float64 { return math.Pow(g.fullest([]uint64{id}, bytes, 0), 4) }
	for _, id := range from {
		worth += strain(id, 0) - strain(id, -bytes)
	}
	for _, id := range to {
		worth += strain(id, 0) - strain(id, bytes)
	}
	return max(worth, 0)
}

// only lists the members that hold one partition and not another.
func (t *Topology) only(in, notIn int) []uint64 {
	return slices.DeleteFunc(slices.Clone(t.Groups[in].Replicas), func(id uint64) bool { return slices.Contains(t.Groups[notIn].Replicas, id) })
}

// HasRoom reports whether the members that would gain bytes that move between two partitions can hold them.
func (t *Topology) HasRoom(u *Usage, from, to int, bytes int64) bool {
	return t.measure(u).fullest(t.only(to, from), bytes, 0) <= 1
}

// Target finds the partition to which it helps most to move bytes from another.
func (t *Topology) Target(u *Usage, from int, bytes int64) (to int, found bool) {
	g, best := t.measure(u), 0.0
	for i := range Partitions {
		worth := g.relief(t.only(from, i), t.only(i, from), bytes)
		// Among equals, prefer the larger, so that a tenant stays in few partitions.
		if worth > best || worth == best && found && u.Sizes[i] > u.Sizes[to] {
			to, found, best = i, true, worth
		}
	}
	return to, found
}

// BalanceSizes has two members trade a large replica for a small one, and reports whether any trade was worth it. A
// trade leaves their numbers of replicas as they were, so Balance does not undo it.
func (t *Topology) BalanceSizes(u *Usage) bool {
	g, best := t.measure(u), 0.0
	var trade func()
	for large := range Partitions {
		for small := range Partitions {
			bytes, a, b := u.Sizes[large]-u.Sizes[small], &t.Groups[large], &t.Groups[small]
			if bytes <= 0 {
				continue
			}
			for _, from := range t.only(large, small) {
				for _, to := range t.only(small, large) {
					worth := g.relief([]uint64{from}, []uint64{to}, bytes)
					if worth > best && t.zoneGain(a, from, to) >= 0 && t.zoneGain(b, to, from) >= 0 {
						best, trade = worth, func() { a.move(from, to, load{}); b.move(to, from, load{}) }
					}
				}
			}
		}
	}
	if trade != nil {
		trade()
	}
	return trade != nil
}
