package vector

import (
	"bytes"
	"slices"
	"sync"

	"gridis/store/alloc"
)

// walker is the working memory of one search or change.
type walker struct {
	g      *Graph
	target Point
	query  Query

	seen     []uint64 // a bit for each ID
	visited  []uint32 // the bits that are set
	frontier maxHeap  // the complements of the ranks whose links are still to follow, so that the nearest is first
	beam     best     // the nearest nodes, whether they match or not
	matches  best     // those that pass the query, if it has more to ask than the beam gives
	filtered int      // calls of the filter

	points []Point
	ranks  []rank
	ring   []rank // the links of a full node, which is offered one more
}

var walkers = sync.Pool{New: func() any { return new(walker) }}

func (g *Graph) newWalker(target Point) *walker {
	w := walkers.Get().(*walker)
	w.g, w.target = g, target
	if words := len(g.cells)/64 + 1; words > len(w.seen) {
		w.seen = make([]uint64, words+words/4)
	}
	w.matches.reset(0, 0)
	return w
}

// release is not deferred: a walker that a panic interrupts is left to the collector.
func (w *walker) release() {
	w.forget()
	clear(w.points[:cap(w.points)])
	w.g, w.target, w.query, w.filtered = nil, nil, Query{}, 0
	walkers.Put(w)
}

func (w *walker) forget() {
	for _, id := range w.visited {
		w.seen[id/64] = 0
	}
	w.visited = w.visited[:0]
}

func (w *walker) hasSeen(id uint32) bool { return w.seen[id/64]>>(id%64)&1 != 0 }

// visit marks nodes as seen, and returns those that were not.
func (w *walker) visit(ids ...uint32) []uint32 {
	start := len(w.visited)
	fresh, seen, count := slices.Grow(w.visited, len(ids))[:start+len(ids)], w.seen, start
	for _, id := range ids {
		fresh[count] = id
		count += int(^seen[id/64] >> (id % 64) & 1)
		seen[id/64] |= 1 << (id % 64)
	}
	w.visited = fresh[:count]
	return w.visited[start:]
}

// measure ranks nodes by their distance from a point, in the room of ranks. Most of its time is spent waiting for memory,
// so it asks for the head of every point at once, and for the whole of each just ahead of its turn.
func (w *walker) measure(ranks []rank, from Point, ids []uint32) []rank {
	const headBytes, ahead = 192, 2
	g, points := w.g, w.points[:0]
	for i, id := range ids {
		p := g.Point(id)
		if i < ahead {
			alloc.PrefetchBytes(p)
		} else {
			alloc.PrefetchBytes(p[:min(len(p), headBytes)])
		}
		points = append(points, p)
	}
	w.points, ranks = points, ranks[:0]
	for i, p := range points {
		if len(p) > headBytes && i+ahead < len(points) {
			alloc.PrefetchBytes(points[i+ahead][headBytes:])
		}
		ranks = append(ranks, rankOf(g.options.Metric.Between(from, p, g.options.Dim), ids[i]))
	}
	if w.query.Work != nil {
		w.query.Work(len(ids) * (1 + g.pointBytes>>8))
	}
	return ranks
}

// descend goes greedily from a node of some level down to a layer, and returns where to start in that one.
func (w *walker) descend(from uint32, layer int) rank {
	nearest := rankOf(w.g.Distance(w.target, from), from)
	w.visit(from)
	for above := w.g.Level(from); above > layer; {
		before := nearest
		w.ranks = w.measure(w.ranks, w.target, w.visit(w.g.Links(nearest.id(), above)...))
		for _, r := range w.ranks {
			nearest = min(nearest, r)
		}
		if nearest == before {
			above--
		}
	}
	w.forget()
	return nearest
}

// explore follows the links of the nearest node that it has not, until none could lead to a better beam or a better match.
// It reports false if the query's effort ran out first.
func (w *walker) explore(start rank, layer, ef int) bool {
	w.beam.reset(ef, lastRank)
	w.frontier = w.frontier[:0]
	w.visit(start.id())
	w.consider(start)
	spareCopies := 4 * ef
	for len(w.frontier) > 0 {
		next := ^w.frontier.pop()
		if next > max(w.beam.bound, w.matches.bound) {
			break
		}
		if w.spent() {
			return false
		}
		if len(w.frontier) > 0 {
			alloc.PrefetchBytes(w.g.layerBytes((^w.frontier[0]).id(), layer))
		}
		w.ranks = w.measure(w.ranks, w.target, w.visit(w.g.Links(next.id(), layer)...))
		for _, r := range w.ranks {
			switch {
			case r >= max(w.beam.bound, w.matches.bound):
			case !w.isCopy(r, next):
				w.consider(r)
			case spareCopies > 0 || r < w.matches.bound:
				// Copies of one vector lead onward, but stay out of the beam, where they would leave no room for any other.
				spareCopies--
				w.frontier.push(^r)
				w.match(r)
			}
		}
	}
	return true
}

func (w *walker) isCopy(a, b rank) bool {
	return a.distance() == b.distance() && bytes.Equal(w.g.Point(a.id()), w.g.Point(b.id()))
}

func (w *walker) consider(r rank) {
	w.frontier.push(^r)
	if r < w.beam.bound {
		w.beam.add(r)
	}
	w.match(r)
}

func (w *walker) match(r rank) {
	if r >= w.matches.bound {
		return
	}
	if w.query.Filter != nil {
		w.filtered++
		if !w.query.Filter(r.id()) {
			return
		}
	}
	w.matches.add(r)
}

func (w *walker) spent() bool { return w.query.Effort > 0 && w.filtered >= w.query.Effort }
