package set

import (
	"fmt"
	"iter"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"gridis/store"
	"gridis/store/sample"
	"gridis/store/storetest"
)

func begin(t *testing.T) *store.Tx {
	return storetest.Begin(t, store.Packing{SetIntegers: 64, SetMembers: 32, SetValueBytes: 64})
}

type model map[string]bool

func (m model) is(members iter.Seq[[]byte]) bool {
	var got []string
	for member := range members {
		got = append(got, string(member))
	}
	slices.Sort(got)
	return slices.Equal(got, slices.Sorted(maps.Keys(m)))
}

// anyMember is an integer of any width, or with strings now and then something that only looks like one.
func anyMember(r *rand.Rand, choices int, strings bool) []byte {
	n := int64(r.IntN(choices))
	if n%7 == 0 {
		n <<= n % 64
	}
	if strings && n%5 == 0 {
		return fmt.Append(nil, "0", n)
	}
	return fmt.Append(nil, n^-(n&1))
}

func TestAgreesWithAMap(t *testing.T) {
	tx, r := begin(t), rand.New(rand.NewPCG(1, 2))
	for trial := range 40 {
		s, _ := Open(tx, fmt.Append(nil, trial))
		m, choices := model{}, []int{3, 30, 100, 3000}[trial%4]
		for round := range 40 {
			before, point := maps.Clone(m), tx.Savepoint()
			for range 1 + r.IntN(1+choices/8) {
				member := anyMember(r, choices, trial%8 > 3 && round > 10)
				had := m[string(member)]
				if r.IntN(40) < round {
					delete(m, string(member))
					if s.Remove(member) != had || s.Has(member) {
						t.Fatalf("%q, present %v, was not removed", member, had)
					}
					continue
				}
				m[string(member)] = true
				if s.Add(member) == had || !s.Has(member) {
					t.Fatalf("%q, present %v, was not added", member, had)
				}
			}
			if r.IntN(4) > 0 {
				tx.Release()
			} else {
				tx.Rollback(point)
				m = before
			}
			tx.Commit()
			if !m.is(s.All()) || s.Len() != len(m) || s.Exists() != (len(m) > 0) {
				t.Fatalf("trial %d, round %d: the %d members are not the %d expected", trial, round, s.Len(), len(m))
			}
		}
	}
}

func TestCombinationsAgreeWithCounting(t *testing.T) {
	tx, r := begin(t), rand.New(rand.NewPCG(3, 4))
	pool := make([]Set, 12)
	for i := range pool {
		pool[i], _ = Open(tx, fmt.Append(nil, i))
		for range i * i * i / 2 {
			pool[i].Add(anyMember(r, 20*i, i%2 == 1))
		}
	}
	for range 300 {
		sets, counts := make([]Set, 1+r.IntN(4)), map[string]int{}
		for i := range sets {
			sets[i] = pool[r.IntN(len(pool))]
			for member := range sets[i].All() {
				counts[string(member)]++
			}
		}
		inAny, inAll, onlyInFirst := model{}, model{}, model{}
		for member, count := range counts {
			inAny[member] = true
			if count == len(sets) {
				inAll[member] = true
			}
			if count == 1 && sets[0].Has([]byte(member)) {
				onlyInFirst[member] = true
			}
		}
		union, intersection := inAny.is(Union(slices.Clone(sets))), inAll.is(Intersection(slices.Clone(sets)))
		if difference := onlyInFirst.is(Difference(sets)); !union || !intersection || !difference {
			t.Fatalf("right union %v, intersection %v, difference %v", union, intersection, difference)
		}
	}
}

func TestDrawsAreFair(t *testing.T) {
	const drawsEach = 400 // so 40% either way is eight standard deviations
	tx := begin(t)
	for _, form := range []struct {
		format string
		size   int
	}{{"%d", 20}, {"m%d", 20}, {"large%d", 200}} {
		s, _ := Open(tx, []byte(form.format))
		for i := range form.size {
			s.Add(fmt.Appendf(nil, form.format, i))
		}
		for name, draw := range map[string]func() iter.Seq[[]byte]{
			"one":      func() iter.Seq[[]byte] { return slices.Values([][]byte{s.Random()}) },
			"repeated": func() iter.Seq[[]byte] { return sample.Repeated(&s, 10) },
			"distinct": func() iter.Seq[[]byte] { return sample.Distinct(&s, 10, slices.Clone, func(int) {}) },
		} {
			counts := map[string]int{}
			for drawn := 0; drawn < drawsEach*form.size; {
				for member := range draw() {
					counts[string(member)]++
					drawn++
				}
			}
			all := slices.Sorted(maps.Values(counts))
			if least, most := all[0], all[len(all)-1]; len(all) != form.size || least < drawsEach*0.6 || most > drawsEach*1.4 {
				t.Errorf("%s from %q: %d members came up from %d to %d times", name, form.format, len(all), least, most)
			}
		}
	}
}
