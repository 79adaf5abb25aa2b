package query

import (
	"bytes"
	"cmp"
	"slices"

	"gridis/query/attribute"
	"gridis/query/example"
	"gridis/query/pattern"
	"gridis/store"
)

// Method is how a plan finds the entries that it tests. The values appear in cursors.
type Method uint8

// The methods.
const (
	Scan    Method = iota // every key of the keyset
	Lookup                // the keys that the example spells out
	Indexed               // part of an index
	InOrder               // an index that has the wanted order, until there are enough
	Union                 // parts of several indexes
	Nearest               // an index on vectors
)

// String is the method as EXPLAIN names it.
func (m Method) String() string {
	return [...]string{"scan", "lookup", "index", "sorted-index", "union", "nearest"}[m]
}

// Plan is a way to run a search. Every plan gives the same result, except that a graph of vectors may miss some.
type Plan struct {
	Method Method
	// Shards is those that can hold a match.
	Shards store.Shards
	// legs is what is read of indexes, one after another. A Scan may have that of the members.
	legs []candidate
	// sieves have every match at their point, as the one leg has.
	sieves []candidate
	// decides says that whatever is in the leg and the sieves matches: see decide.
	decides bool
	keys    *[store.ShardCount][][]byte // each list in order
}

// Index names the indexes that the plan reads, or is nil.
func (p *Plan) Index() []byte {
	if p.Method == Scan || p.Method == Lookup {
		return nil
	}
	var names [][]byte
	for _, leg := range p.legs {
		names = append(names, leg.index.name)
	}
	return bytes.Join(names, []byte("|"))
}

// Plan picks the way that tests the fewest entries.
func (s *Search) Plan(shards store.Shards) (*Plan, error) { return s.planByIndex(s.planByKey(shards)) }

// planByIndex improves a plan by key, if an index can.
func (s *Search) planByIndex(p *Plan) (*Plan, error) {
	if p.Method == Lookup {
		return p, nil
	}
	var candidates []candidate
	var order *candidate
	for _, c := range s.candidates(s.Example) {
		if c.narrowed > 0 {
			candidates = append(candidates, c)
		}
		if c.ordered && (order == nil || c.narrowed > order.narrowed) {
			order = &c
		}
	}
	switch leg, isNear := s.nearLeg(); {
	case isNear:
		return p, s.chooseNear(p, leg, candidates)
	case len(candidates) > 0:
		return p, s.choose(p, candidates, order)
	case order != nil:
		s.use(p, InOrder, *order)
	case !s.unite(p):
		s.scan(p)
	}
	return p, nil
}

func (s *Search) candidates(e *example.Example) (all []candidate) {
	for _, x := range s.Keyset.indexes {
		if len(x.attributes) == 0 || x.vectors != nil || x.sums {
			continue
		}
		var demands []example.Demand
		if x.reading != nil {
			demands = e.Demands(x.attributes[0])
		}
		for _, d := range demands {
			all = append(all, s.candidateFor(x, func([]byte) (example.Demand, bool) { return d, true }))
		}
		if len(demands) == 0 {
			all = append(all, s.candidateFor(x, e.Demand))
		}
	}
	for i := range all {
		all[i].number = i
	}
	return slices.DeleteFunc(all, func(c candidate) bool { return !s.isReady(c.index) })
}

func (s *Search) use(p *Plan, method Method, leg candidate, sieves ...candidate) {
	p.Method, p.legs, p.sieves = method, []candidate{leg}, sieves
	p.decides = decide(s.Example, append(sieves, leg)...)
}

func (s *Search) scan(p *Plan) {
	p.Method = Scan
	if indexes := s.Keyset.indexes; len(indexes) > 0 && !indexes[0].dropped.Load() {
		s.use(p, Scan, s.candidateFor(indexes[0], s.Example.Demand))
	}
}

// choose is between the indexes that narrow the search, and the one that has its order, which may be nil.
func (s *Search) choose(p *Plan, candidates []candidate, order *candidate) error {
	isOrder := func(c candidate) bool { return order != nil && c.index == order.index }
	var best candidate
	var sieves []candidate
	switch decisive := slices.IndexFunc(candidates, func(c candidate) bool { return (order == nil || isOrder(c)) && decide(s.Example, c) }); {
	case decisive >= 0:
		best = candidates[decisive]
	case len(candidates) == 1 && (order == nil || isOrder(candidates[0])):
		best = candidates[0]
	case !s.ReadsAllUnder(s.Keyset.Pattern.Prefix()):
		// A plan shows in EXPLAIN, in cursors and in the order of results.
		// If it followed the data, it would tell which values the hidden keys have.
		best = likeliest(candidates)
		if best.exact && !isOrder(best) {
			order = nil
		}
	default:
		entries, err := s.estimate(candidates, p.Shards)
		if err != nil {
			return err
		}
		best = slices.MinFunc(candidates, func(a, b candidate) int { return cmp.Or(a.hits-b.hits, b.narrowed-a.narrowed) })
		if at := slices.IndexFunc(candidates, isOrder); at >= 0 && order.prefix != nil {
			entries = candidates[at].hits
		}
		// In order, one entry in entries/hits is a hit, and the shards together read about four pages' worth.
		if hits := float64(best.hits); !isOrder(best) && 4*float64(s.Limit)*float64(entries) >= hits*hits {
			order = nil
		}
		sieves = sievesFor(best, candidates)
	}
	if order != nil {
		s.use(p, InOrder, *order)
	} else {
		s.use(p, Indexed, best, sieves...)
	}
	return nil
}

// likeliest guesses the narrowest, without a look at the data.
func likeliest(candidates []candidate) candidate {
	worth := func(c candidate) int {
		if c.exact {
			return 2 * c.narrowed
		}
		return 2*c.narrowed - 1
	}
	return slices.MaxFunc(candidates, func(a, b candidate) int { return worth(a) - worth(b) })
}

// sievesFor picks the candidates whose keys are quicker to read alongside a leg's than its entries are to look up.
func sievesFor(leg candidate, candidates []candidate) []candidate {
	const itemsPerLookup = 8
	return slices.DeleteFunc(slices.Clone(candidates), func(c candidate) bool {
		return leg.point == nil || c.point == nil || c.index == leg.index || c.hits > itemsPerLookup*leg.hits
	})
}

// unite looks for an $or of which an index on one attribute narrows each alternative.
func (s *Search) unite(p *Plan) (found bool) {
	const maxLegs = 16
	for _, alternatives := range s.Example.Alternatives() {
		var legs []candidate
		for _, e := range alternatives[:min(len(alternatives), maxLegs)] {
			narrowing := slices.DeleteFunc(s.candidates(e), func(c candidate) bool { return c.narrowed == 0 || len(c.index.attributes) > 1 })
			if len(narrowing) > 0 {
				legs = append(legs, likeliest(narrowing))
			}
		}
		if len(legs) == len(alternatives) {
			p.Method, p.legs = Union, legs
			return true
		}
	}
	return false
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
	if best == nil && s.Limit > 0 && len(s.Order) == 1 {
		return s.Order[0].Attribute
	}
	return best
}
