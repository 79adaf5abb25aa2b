package example

import (
	"math"

	"gridis/query/attribute"
	"gridis/query/schema"
	"gridis/store/vector"
)

// Near holds for the entries that have a vector within some distance of its own.
type Near struct {
	Field  *schema.Field
	Target vector.Point
	// Radius is infinite if the vector serves only to sort.
	Radius float64
	// EF is the beam with which to search a graph. Exact forbids that.
	EF    int
	Exact bool
	// Name is what a search command calls the distance, or "".
	Name string
}

func (e *Example) newNear(f *schema.Field, target []float32, radius float64) *Near {
	n := &Near{Field: f, Target: f.Vector.Metric.Encode(target), Radius: radius, EF: f.Vector.SearchEF}
	e.Near = append(e.Near, n)
	return n
}

// Distance is to the nearest of an entry's vectors.
func (n *Near) Distance(v *attribute.View) (least float64, found bool) {
	o := &n.Field.Vector
	least = math.Inf(1)
	n.Field.EachVector(v, func(components []float32) {
		least, found = min(least, float64(o.Metric.Between(n.Target, o.Metric.Encode(components), o.Dim))), true
	})
	return least, found
}

func (n *Near) holds(v *attribute.View, _ attribute.Scope) bool {
	distance, found := n.Distance(v)
	return found && distance <= n.Radius
}

func (*Near) demand([]byte) (Demand, bool) { return nil, false }

// Required lists the Near clauses that every match must meet.
func (e *Example) Required() (all []*Near) {
	for _, c := range conjuncts(e.root) {
		if n, isNear := c.(*Near); isNear {
			all = append(all, n)
		}
	}
	return all
}

// Any implements attribute.Reading, with the Distance.
func (n *Near) Any(v *attribute.View, test func(text []byte) bool) bool {
	return Measure(n.Distance).Any(v, test)
}
