package vector

import (
	"math"
	"slices"
)

// Query says which nodes a search is for. The zero Query is for all of them.
type Query struct {
	// K is the most nodes to find, or 0 for no limit.
	K int
	// Within, unless nil, is the worst distance that is of use: the radius of a range search, or
	// the K-th distance in the graphs already searched. Nodes at just that distance are found.
	Within *float32
	// EF is the width of the beam. A wider one takes longer and misses less. A search goes on
	// past a beam that is narrower than K, but only as far as it finds better matches.
	EF int
	// Filter, unless nil, must pass a node for it to be found. It is asked only of nodes that are near enough to matter.
	Filter func(id uint32) bool
	// Effort, unless 0, is about how often Search may ask the Filter before it gives up.
	Effort int
	// Work, unless nil, is told of progress, in steps of some tens of nanoseconds. Like Filter, it may panic.
	Work func(steps int)
}

// Match is a node that was found.
type Match struct {
	ID       uint32
	Distance float32
}

// Search appends the nodes that it finds nearest to a point, in order of distance and then of ID. It may miss some, but finds K if
// so many pass the Filter and there is no Within. complete is false if it gave up for want of Effort: Scan would then do better.
func (g *Graph) Search(matches []Match, target Point, q Query) (_ []Match, complete bool) {
	if g.options.M == 0 || g.count <= max(q.EF, q.K) && (q.Effort == 0 || g.count <= q.Effort) {
		return g.Scan(matches, target, q), true
	}
	w := g.newWalker(target)
	w.ask(q)
	if q.Filter != nil && q.K > 0 {
		// The beam may hold few that pass. Looking for some to spare gives them the slack that it gives the rest.
		w.matches.size = max(q.K, min(q.EF, 2*q.K))
	}
	complete = w.explore(w.descend(g.entry, 0), 0, max(q.EF, 1))
	if complete && w.matches.bound == lastRank {
		w.scan() // it ran out of links, which need not reach every node
	}
	matches = w.results(matches)
	w.release()
	return matches, complete
}

// Scan is Search by measuring every node. It is exact, and has no use for EF and Effort.
func (g *Graph) Scan(matches []Match, target Point, q Query) []Match {
	if g.count == 0 {
		return matches
	}
	w := g.newWalker(target)
	w.ask(q)
	w.scan()
	matches = w.results(matches)
	w.release()
	return matches
}

func (w *walker) ask(q Query) {
	if q.K == 0 {
		q.K = w.g.count
	}
	bound := lastRank
	if q.Within != nil {
		bound = rankOf(*q.Within+0, math.MaxUint32) // adding 0 makes -0 positive, as every distance of 0 is
	}
	w.query = q
	w.matches.reset(q.K, bound)
}

// scan matches the nodes that have not been visited.
func (w *walker) scan() {
	var batch [32]uint32
	for next, end := uint32(0), uint32(len(w.g.heights)); next < end; {
		ids := batch[:0]
		for ; next < end && len(ids) < len(batch); next++ {
			if w.g.heights[next] != 0 && !w.hasSeen(next) {
				ids = append(ids, next)
			}
		}
		w.ranks = w.measure(w.ranks, w.target, ids)
		for _, r := range w.ranks {
			w.match(r)
		}
	}
}

func (w *walker) results(matches []Match) []Match {
	ranks := w.matches.ranks
	slices.Sort(ranks)
	ranks = ranks[:min(len(ranks), w.query.K)]
	matches = slices.Grow(matches, len(ranks))
	for _, r := range ranks {
		matches = append(matches, Match{r.id(), r.distance()})
	}
	return matches
}
