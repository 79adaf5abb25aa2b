package query

import (
	"bytes"
	"slices"

	"gridis/query/attribute"
	"gridis/query/pattern"
	"gridis/query/value"
	"gridis/store"
)

// Method is how a plan finds the entries that it tests. The values appear in cursors.
type Method uint8

// The methods.
const (
	Scan    Method = iota // every key
	Lookup                // the keys that the example spells out
	Indexed               // part of an index
	InOrder               // the index of SortBy, until there are enough
)

// String is the method as EXPLAIN names it.
func (m Method) String() string { return [...]string{"scan", "lookup", "index", "sorted-index"}[m] }

// Plan is a way to run a search. Every plan gives the same result.
type Plan struct {
	Method Method
	// Shards is those that can hold a match.
	Shards store.Shards
	index  *index
	spans  value.Spans
	keys   *[store.ShardCount][][]byte // each list in order
}

// Index is the attribute whose index the plan reads, or nil.
func (p *Plan) Index() []byte {
	if p.index == nil {
		return nil
	}
	return p.index.attribute
}

// Plan picks the way that tests the fewest entries.
func (s *Search) Plan(shards store.Shards) (*Plan, error) {
	p := s.planByKey(shards)
	if p.Method == Lookup {
		return p, nil
	}
	var candidates []candidate
	var order *index
	for _, x := range s.Keyset.indexes {
		if !x.ready() {
			continue
		}
		if demand, narrows := s.Example.Demand(x.attribute); narrows {
			candidates = append(candidates, candidate{index: x, spans: demand.Spans(), exact: demand.Exact()})
		}
		if s.Limit > 0 && bytes.Equal(x.attribute, s.SortBy) {
			order = x
		}
	}
	method, x, err := s.choose(candidates, order, p.Shards)
	if x != nil {
		s.useIndex(p, method, x)
	}
	return p, err
}

// choose is between the indexes that narrow the search, and the one that has its order. It gives nil if there are none.
func (s *Search) choose(candidates []candidate, order *index, shards store.Shards) (Method, *index, error) {
	var best candidate
	switch {
	case len(candidates) == 0 || len(candidates) == 1 && candidates[0].index == order:
		return InOrder, order, nil
	case len(candidates) == 1 && order == nil:
		best = candidates[0]
	case !s.ReadsAllUnder(s.Keyset.Pattern.Prefix()):
		// A plan shows in EXPLAIN, in cursors and in the order of results.
		// If it followed the data, it would tell which values the hidden keys have.
		if best = candidates[max(0, slices.IndexFunc(candidates, func(c candidate) bool { return c.exact }))]; best.exact && best.index != order {
			order = nil
		}
	default:
		entries, err := s.estimate(candidates, shards)
		if err != nil {
			return Scan, nil, err
		}
		best = slices.MinFunc(candidates, func(a, b candidate) int { return a.hits - b.hits })
		// In order, one entry in entries/hits is a hit, and the shards together read about four pages' worth.
		if hits := float64(best.hits); best.index != order && 4*float64(s.Limit)*float64(entries) >= hits*hits {
			order = nil
		}
	}
	if order != nil {
		return InOrder, order, nil
	}
	return Indexed, best.index, nil
}

func (s *Search) useIndex(p *Plan, method Method, x *index) {
	p.Method, p.index, p.spans = method, x, value.Spans{value.Everything}
	if demand, narrows := s.Example.Demand(x.attribute); narrows {
		p.spans = demand.Spans()
	}
}

// planByKey is a lookup if the example gives whole keys, and otherwise a scan: of fewer shards, if it gives their hash tags.
func (s *Search) planByKey(shards store.Shards) *Plan {
	const maxKeyBytes = 1 << 20
	starts, whole := s.choices(attribute.Key, false)
	if !whole {
		starts, whole = s.Keyset.Pattern.Expand(func(a *pattern.Attribute) ([][]byte, bool) {
			return s.choices([]byte(a.Name), a.Type == pattern.Int)
		}, maxKeyBytes)
	}
	p := new(Plan)
	if whole {
		p.Method, p.keys = Lookup, new([store.ShardCount][][]byte)
		s.Tx.Work(len(starts))
		slices.SortFunc(starts, bytes.Compare)
	}
	for _, start := range slices.CompactFunc(starts, bytes.Equal) {
		if !whole && len(store.HashTag(start)) == len(start) {
			return &Plan{Shards: shards}
		}
		for shard := range (store.ShardOf(start) & shards).All() {
			p.Shards |= 1 << shard
			if whole {
				p.keys[shard] = append(p.keys[shard], start)
			}
		}
	}
	return p
}

func (s *Search) choices(name []byte, isInt bool) (texts [][]byte, known bool) {
	if demand, narrows := s.Example.Demand(name); narrows {
		return demand.Choices(isInt)
	}
	return nil, false
}

// Advice is an attribute whose index would improve a scan, or nil.
func (s *Search) Advice(p *Plan) (best []byte) {
	if p.Method != Scan {
		return nil
	}
	for _, name := range s.Example.Names() {
		if demand, narrows := s.Example.Demand(name); narrows && demand.Exact() {
			return name
		} else if narrows && best == nil {
			best = name
		}
	}
	if best == nil && s.Limit > 0 {
		return s.SortBy
	}
	return best
}
