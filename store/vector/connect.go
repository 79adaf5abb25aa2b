package vector

import (
	"math"
	"slices"
)

// linker changes the links of one layer at a time.
type linker struct {
	*walker
	layer int
	edits *[]Edit // nil if nobody wants them
}

func (l *linker) edit(e Edit) {
	e.Layer = uint8(l.layer)
	l.g.Apply(e)
	if l.edits != nil {
		*l.edits = append(*l.edits, e)
	}
}

func (l *linker) link(a, b uint32) { l.edit(Edit{A: a, B: b}) }

func (l *linker) cut(a, b uint32) { l.edit(Edit{A: a, B: b, Cut: true}) }

func (l *linker) degree(id uint32) int { return len(l.g.Links(id, l.layer)) }

// fewLinks is the number that a node is given if it can be, and that it does not lose to make room for another's.
func (l *linker) fewLinks() int { return min(l.g.options.MaxLinks(l.layer)*3/4, l.g.options.M) }

// Connect links a node that has no links to its neighbours, which it looks for with a beam of ef.
// It appends what it does to edits, unless that is nil.
func (g *Graph) Connect(id uint32, ef int, edits *[]Edit) {
	if g.options.M == 0 || g.count == 1 {
		return
	}
	l := linker{walker: g.newWalker(g.Point(id)), edits: edits}
	entry := g.entry
	if entry == id {
		entry = g.highest(g.Level(id), id)
	}
	top := min(g.Level(id), g.Level(entry))
	start := l.descend(entry, top)
	for l.layer = top; l.layer >= 0; l.layer-- {
		start = l.join(id, start, max(ef, g.options.M))
	}
	l.release()
}

// join links the walker's target, which has no links in the layer, and returns the nearest node there.
func (l *linker) join(id uint32, start rank, ef int) rank {
	l.explore(start, l.layer, ef)
	l.forget()
	candidates := l.beam.ranks
	slices.Sort(candidates)
	nearest := candidates[0]

	// Links go in different directions, or they would all stay inside one cluster.
	chosen := make([]rank, 0, 64)
	for _, c := range candidates {
		if len(chosen) == l.g.options.M {
			break
		}
		if !l.covered(c, chosen) && l.offer(id, c) {
			chosen = append(chosen, c)
		}
	}
	for _, c := range candidates {
		if l.degree(id) >= l.fewLinks() {
			break
		}
		if l.g.hasRoom(c.id(), l.layer) && !l.g.linked(id, c.id(), l.layer) {
			l.link(id, c.id())
		}
	}
	if l.degree(id) == 0 {
		l.splice(id, nearest.id())
	}
	return nearest
}

// covered reports whether a neighbour of some node can be reached as well through one of its nearer neighbours.
// If the three are equally far apart it can, so that copies of one vector do not spend their links on each other.
func (l *linker) covered(neighbour rank, nearer []rank) bool {
	p, direct := l.g.Point(neighbour.id()), neighbour.distance()
	for _, other := range nearer {
		if onward := l.g.Distance(p, other.id()); onward < direct || onward == direct && other.distance() == direct {
			return true
		}
	}
	return false
}

// maxBridges is how many of a node's links are kept for being no side of a triangle. Those may be the only ways between
// clusters. But a cluster's first nodes have no others, and would never be found from within it if they kept them all.
func (l *linker) maxBridges() int {
	if l.layer > 0 {
		return l.g.options.M
	}
	return max(l.g.options.M/4, 2)
}

// offer links a node to a candidate. If that is full, it gives up its longest link but for its
// bridges, provided that the new link is shorter or would be a bridge itself.
func (l *linker) offer(id uint32, candidate rank) bool {
	host := candidate.id()
	if l.g.hasRoom(host, l.layer) {
		l.link(id, host)
		return true
	}
	links := l.g.Links(host, l.layer)
	l.visit(links...)
	defer l.forget()
	closesTriangle := func(other uint32) bool { return slices.ContainsFunc(l.g.Links(other, l.layer), l.hasSeen) }
	shortest := candidate.distance()
	if !closesTriangle(id) {
		shortest = float32(math.Inf(-1))
	}
	l.ring = l.measure(l.ring, l.g.Point(host), links)
	slices.Sort(l.ring)
	bridges := l.maxBridges()
	for _, r := range slices.Backward(l.ring) {
		if r.distance() <= shortest {
			break
		}
		if l.degree(r.id()) <= l.fewLinks() {
			continue
		}
		if bridges > 0 && !closesTriangle(r.id()) {
			bridges--
		} else {
			l.cut(host, r.id())
			l.link(id, host)
			return true
		}
	}
	return false
}

// splice puts a node in the middle of one of a full node's links, which parts nothing.
func (l *linker) splice(id, host uint32) {
	l.ranks = l.measure(l.ranks, l.g.Point(id), l.g.Links(host, l.layer))
	other := slices.Min(l.ranks).id()
	l.cut(host, other)
	l.link(id, host)
	l.link(id, other)
}

// Disconnect cuts all of a node's links, and mends the hole. Drop or Connect must follow. It appends what it does to edits, unless that is nil.
func (g *Graph) Disconnect(id uint32, edits *[]Edit) {
	l := linker{walker: g.newWalker(nil), edits: edits}
	for l.layer = range g.Level(id) + 1 {
		l.ranks = l.measure(l.ranks, g.Point(id), g.Links(id, l.layer))
		slices.Sort(l.ranks)
		orphans := make([]uint32, len(l.ranks))
		for i, r := range l.ranks {
			orphans[i] = r.id()
			l.cut(id, r.id())
		}
		l.mend(orphans)
	}
	l.release()
}

// mend joins the former neighbours of a node in a tree, so that any path through the node still has a way round.
// They come nearest first, and each is linked to the nearest of those before it, in place of the link that it lost.
func (l *linker) mend(orphans []uint32) {
	const maxChoices = 64 // keeps the work linear in M
	for i, orphan := range orphans {
		l.ranks = l.measure(l.ranks, l.g.Point(orphan), orphans[:min(i, maxChoices)])
		slices.Sort(l.ranks)
		for _, r := range l.ranks {
			if l.g.linked(orphan, r.id(), l.layer) {
				if l.degree(orphan) >= l.fewLinks() {
					break
				}
			} else if l.offer(orphan, r) {
				break
			}
		}
	}
}
