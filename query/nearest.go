package query

import (
	"cmp"
	"math"
	"slices"

	"gridis/query/example"
	"gridis/store"
	"gridis/store/vector"
)

// This file is the plan and the walk of a search by an index on vectors.
//
// Each shard has its own graph, so a write waits for no other shard. Once a
// search has enough matches, the farthest of them bounds it in the shards that follow.

// nearLeg finds an index on vectors that can tell which entries are worth testing.
func (s *Search) nearLeg() (leg candidate, found bool) {
	if s.repeatable {
		return leg, false
	}
	for _, n := range s.Example.Required() {
		if x := s.readyIndex(n.Field.ID); x != nil && (s.wantsNearest(n) || !found && !math.IsInf(n.Radius, 1)) {
			leg, found = candidate{index: x, near: n}, true
		}
	}
	return leg, found
}

// wantsNearest reports whether the search is for the first few by some distance.
func (s *Search) wantsNearest(n *example.Near) bool {
	if s.Limit == 0 || s.counts || len(s.Order) != 1 || s.descending() {
		return false
	}
	_, reading := s.sortedBy(s.Order[0])
	sorter, _ := reading.(*example.Near)
	return sorter == n
}

// chooseNear is between a leg on vectors, and testing all that some other index leaves.
func (s *Search) chooseNear(p *Plan, leg candidate, candidates []candidate) error {
	s.use(p, Nearest, leg)
	if len(candidates) == 0 || !s.ReadsAllUnder(s.Keyset.Pattern.Prefix()) {
		return nil
	}
	entries, err := s.estimate(candidates, p.Shards)
	// In each shard's graph, about entries/hits nodes are tested for each in the beam, at twice the cost of a hit.
	best, beam := slices.MinFunc(candidates, func(a, b candidate) int { return cmp.Compare(a.hits, b.hits) }), max(s.Limit, leg.near.EF)
	if hits := float64(best.hits); hits*hits <= 2*store.ShardCount*float64(beam)*float64(entries) {
		s.use(p, Indexed, best, sievesFor(best, candidates)...)
	}
	return err
}

// searchVectors deals with a whole shard.
func (w *walk) searchVectors(part store.DBSlice) {
	leg := &w.plan.legs[0]
	sh := shelvesOf(part)[leg.index]
	w.done = true
	if sh == nil {
		return
	}
	q := vector.Query{EF: leg.near.EF, Work: w.Tx.Work}
	if radius := min(leg.near.Radius, w.farthest); !math.IsInf(radius, 1) {
		q.Within = new(float32(radius))
	}
	if w.wantsNearest(leg.near) && !sh.repeats {
		q.K = w.Limit
	}
	// The filter looks entries up, so a search does without it for as long as all that it finds match.
	if !w.filters && (w.testNodes(sh.vectors, q) || q.K == 0) {
		return
	}
	w.filters = true
	q.Effort = max(sh.vectors.graph.Len()/8, 4*max(q.K, q.EF))
	q.Filter = func(id uint32) bool {
		w.entry = w.Tx.Peek(part.DB, sh.vectors.keyOf(id))
		return w.Matches(&w.entry)
	}
	w.testNodes(sh.vectors, q)
}

// testNodes tests the entries of those that a query finds, and reports whether all of them match.
func (w *walk) testNodes(v *vectors, q vector.Query) (all bool) {
	const matchBytes = 8
	// Ties go by key, which the graph does not know. One node more shows whether the last has any.
	if k := q.K; k > 0 {
		q.K++
		w.findNodes(v, q)
		if len(w.nodes) > k && w.nodes[k].Distance == w.nodes[k-1].Distance {
			q.K, q.Within = 0, new(w.nodes[k].Distance)
		}
		w.nodes = w.nodes[:min(k, len(w.nodes))]
	}
	if q.K == 0 {
		w.findNodes(v, q)
	}
	w.Tx.Borrow(matchBytes * len(w.nodes))
	room, tested := w.room, 0
	for _, node := range w.nodes {
		if key := v.keyOf(node.ID); w.room > 0 && w.isNew(key) {
			w.entry = w.Tx.Peek(w.Tx.DB(), key)
			w.test(&w.entry)
			tested++
		}
	}
	return room-w.room == tested
}

func (w *walk) findNodes(v *vectors, q vector.Query) {
	near, complete := w.plan.legs[0].near, false
	if !near.Exact && (q.K > 0 || q.Within != nil) {
		w.nodes, complete = v.graph.Search(w.nodes[:0], near.Target, q)
	}
	if !complete {
		w.nodes = v.graph.Scan(w.nodes[:0], near.Target, q)
	}
}
