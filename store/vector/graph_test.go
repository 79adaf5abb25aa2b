package vector

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gridis/store/alloc"
)

// clusters draws unit vectors around a few centres.
func clusters(dim, count int) func() []float32 {
	r := rand.New(rand.NewPCG(7, 7))
	centres := make([]float64, dim*count)
	for i := range centres {
		centres[i] = r.NormFloat64()
	}
	return func() []float32 {
		v, centre := make([]float32, dim), centres[r.IntN(count)*dim:]
		for i := range v {
			v[i] = float32(centre[i] + 0.4*r.NormFloat64())
		}
		scale := inverseNorm(v)
		for i := range v {
			v[i] *= scale
		}
		return v
	}
}

func newGraph(t *testing.T, options Options) *Graph {
	heap := alloc.New(new(alloc.Usage))
	t.Cleanup(heap.Release)
	return New(heap, options)
}

func checkInvariants(t *testing.T, g *Graph) {
	t.Helper()
	if used := g.heap.Usage().Used; used != g.Bytes() {
		t.Fatalf("Bytes is %d, and the heap has %d", g.Bytes(), used)
	}
	for id := range g.From(0) {
		if g.Level(id) > g.TopLevel() || g.Level(id) == g.TopLevel() && id < g.entry {
			t.Fatalf("%d should be the entry, not %d", id, g.entry)
		}
		for layer := range g.Level(id) + 1 {
			links := g.Links(id, layer)
			for i, other := range links {
				if other == id || !g.Has(other) || !g.linked(other, id, layer) || i > 0 && links[i-1] >= other {
					t.Fatalf("node %d has a bad link to %d in layer %d: %v", id, other, layer, links)
				}
			}
		}
	}
}

func recall(g *Graph, draw func() []float32, q Query) float64 {
	hits, total := 0, 0
	for range 100 {
		target := g.options.Metric.Encode(draw())
		found, _ := g.Search(nil, target, q)
		for _, m := range g.Scan(nil, target, q) {
			total++
			hits += oneIf(slices.Contains(found, m))
		}
	}
	return float64(hits) / float64(total)
}

func TestDistances(t *testing.T) {
	a, b, nan := []float32{3, 4, 0}, []float32{0, -2, 0}, float32(math.NaN())
	for _, c := range []struct {
		metric Metric
		a, b   []float32
		want   float32
	}{
		{Cosine, a, b, 1.8}, {Cosine, a, make([]float32, 3), 1}, {L2, a, b, 45}, {InnerProduct, a, b, 9},
		{Hamming, a, b, 4.0 / 3}, {CosineInt8, []float32{1, 0}, []float32{-1, 0}, 2},
		{L2, a, []float32{nan, 0, 0}, float32(math.Inf(1))},
	} {
		if got := c.metric.Distance(c.a, c.b); got != c.want {
			t.Errorf("metric %d from %v to %v: %v, want %v", c.metric, c.a, c.b, got, c.want)
		}
	}
}

func TestScanIsExactAndAgreesWithDistance(t *testing.T) {
	for metric := range Hamming + 1 {
		g, draw := newGraph(t, Options{Dim: 43, Metric: metric}), clusters(43, 3)
		target := draw()
		var want []rank
		for range 100 {
			v := draw()
			if metric <= InnerProduct {
				v[0] *= 40 // inner products above 1 give negative distances
			}
			id := g.Add(v)
			want = append(want, rankOf(metric.Distance(target, v), id))
			if metric <= InnerProduct && !slices.Equal(g.Vector(nil, id), v) {
				t.Fatalf("metric %d changed a vector", metric)
			}
		}
		slices.Sort(want)
		got, _ := g.Search(nil, metric.Encode(target), Query{Within: new(want[30].distance())})
		for i, m := range got {
			if rankOf(m.Distance, m.ID) != want[i] || m.Distance > want[30].distance() || i > 0 && m.Distance < got[i-1].Distance {
				t.Fatalf("metric %d: match %d is %v", metric, i, m)
			}
		}
		if len(got) < 31 {
			t.Errorf("metric %d: %d matches, want 31", metric, len(got))
		}
	}
}

func TestChurnKeepsRecallAndLeaksNothing(t *testing.T) {
	const size = 2000
	g, draw := newGraph(t, Options{Dim: 24, Metric: L2, M: 8, EF: 60}), clusters(24, 20)
	for range size {
		g.Add(draw())
	}
	check := func(stage string) {
		checkInvariants(t, g)
		for name, q := range map[string]Query{
			"nearest":  {K: 10, EF: 40},
			"filtered": {K: 10, EF: 40, Filter: func(id uint32) bool { return id%20 == 0 }},
			"range":    {EF: 20, Within: new(float32(0.25))},
		} {
			got := recall(g, draw, q)
			t.Logf("%s, %s: recall is %.3f", stage, name, got)
			if !(got >= 0.97) {
				t.Fail()
			}
		}
	}
	check("built")
	r, bytes := rand.New(rand.NewPCG(2, 2)), g.Bytes()
	for range 3 * size {
		id := r.Uint32N(size)
		g.Remove(id)
		if reused := g.Add(draw()); reused != id {
			t.Fatalf("got ID %d while %d was free", reused, id)
		}
	}
	check("churned")
	if g.Bytes() > bytes+bytes/50 {
		t.Errorf("grew from %d to %d bytes", bytes, g.Bytes())
	}
	for i, id := range r.Perm(size) {
		if i == size*3/4 {
			check("thinned")
		}
		g.Remove(uint32(id))
	}
	if used := g.heap.Usage().Used; used != 0 {
		t.Errorf("an empty graph has %d bytes", used)
	}
}

// A cluster's first nodes can only be linked to other clusters, and must give up most of those links later.
func TestTheFirstNodesOfAClusterAreLinkedWithinIt(t *testing.T) {
	const first, far = 100, 0.5
	g, draw := newGraph(t, Options{Dim: 64, Metric: CosineInt8, M: 8, EF: 60}), clusters(64, 40)
	for range 4000 {
		g.Add(draw())
	}
	inside := 0
	for id := range uint32(first) {
		for _, other := range g.Links(id, 0) {
			inside += oneIf(g.Distance(g.Point(id), other) < far)
		}
	}
	if each := float64(inside) / first; each < 11 {
		t.Errorf("each has %.1f of its 16 links within its cluster", each)
	}
}

func TestCopiesOfOneVectorHideNoOthers(t *testing.T) {
	const copies, others = 400, 100
	g, draw := newGraph(t, Options{Dim: 32, Metric: L2, M: 16, EF: 200}), clusters(32, 1000)
	placeholder := draw()
	for range copies {
		g.Add(placeholder)
	}
	for range others {
		g.Add(draw())
	}
	missed := 0
	for id := uint32(copies); id < copies+others; id++ {
		found, _ := g.Search(nil, g.Point(id), Query{K: 1, EF: 10})
		missed += oneIf(found[0].ID != id)
	}
	if missed > 2 {
		t.Errorf("%d of %d are not found by their own vectors", missed, others)
	}
	if found, _ := g.Search(nil, g.Point(0), Query{Within: new(float32(0)), EF: 10}); len(found) != copies {
		t.Errorf("%d of the copies are found", len(found))
	}
}

func TestFilteredSearchFindsAllOrSaysThatItGaveUp(t *testing.T) {
	g, draw := newGraph(t, Options{Dim: 8, M: 2, EF: 10}), clusters(8, 5)
	same := draw()
	for range 300 {
		g.Add(same)
		g.Add(draw())
	}
	checkInvariants(t, g)
	q := Query{K: 10, EF: 10, Filter: func(id uint32) bool { return id%100 == 0 }}
	if found, complete := g.Search(nil, Cosine.Encode(draw()), q); len(found) != 6 || !complete {
		t.Errorf("found %v, complete %v", found, complete)
	}
	q.Effort = 5
	if _, complete := g.Search(nil, Cosine.Encode(draw()), q); complete {
		t.Error("a search with little effort claims to be complete")
	}
}

func TestEditsRepeatAndReverseChanges(t *testing.T) {
	g, draw := newGraph(t, Options{Dim: 8, M: 4, EF: 20}), clusters(8, 5)
	for range 200 {
		g.Add(draw())
	}
	links := func(g *Graph) (all []uint32) {
		for id := range g.From(0) {
			for layer := range g.Level(id) + 1 {
				all = append(append(all, id), g.Links(id, layer)...)
			}
		}
		return all
	}
	follower, before := g.Clone(g.heap), links(g)
	var edits []Edit
	for id := range uint32(50) {
		g.Disconnect(id, &edits)
	}
	for _, e := range edits {
		follower.Apply(e)
	}
	if !slices.Equal(links(follower), links(g)) || slices.Equal(links(g), before) {
		t.Error("the edits do not repeat the change")
	}
	for _, e := range slices.Backward(edits) {
		g.Apply(e.Inverse())
	}
	if !slices.Equal(links(g), before) {
		t.Error("the edits do not reverse the change")
	}
	follower.Clear()
	checkInvariants(t, g)
}
