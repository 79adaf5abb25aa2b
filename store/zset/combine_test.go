package zset

import (
	"fmt"
	"iter"
	"maps"
	"slices"
	"testing"

	"gridis/store/set"
)

// fill makes a key a sorted or a plain set, and returns its scores.
func (tr *trial) fill(key []byte, size int, plain bool) map[string]float64 {
	scores := map[string]float64{}
	for range size {
		member := fmt.Append(nil, tr.IntN(2*size))
		if e := tr.tx.Find(key); plain {
			scores[string(member)] = 1
			(&set.Set{Entry: e}).Add(member)
		} else {
			scores[string(member)] = float64(tr.IntN(100) - 50)
			(&SortedSet{e}).Put(Element{member, scores[string(member)]})
		}
	}
	return scores
}

func (tr *trial) expect(name string, got iter.Seq[Element], want map[string]float64) {
	elements, scores := Sorted(tr.tx, got), map[string]float64{}
	for _, e := range elements {
		scores[string(e.Member)] = e.Score
	}
	if len(elements) != len(want) || !maps.Equal(scores, want) || !slices.IsSortedFunc(elements, compare) {
		tr.Fatalf("the %s has %d elements that are not the %d expected", name, len(elements), len(want))
	}
}

func TestCombinationsAgreeWithMaps(t *testing.T) {
	tr := newTrial(t)
	var pool []map[string]float64
	for i := range 10 {
		pool = append(pool, tr.fill(fmt.Append(nil, i), i*i*i/2, i%3 == 2))
	}
	sum := func(scores []float64) (total float64) {
		for _, score := range scores {
			total += score
		}
		return total
	}
	folds := [...]func([]float64) float64{Sum: sum, Min: slices.Min[[]float64], Max: slices.Max[[]float64], Count: sum}
	for range 400 {
		by, picks := Aggregate(tr.IntN(len(folds))), make([]int, 1+tr.IntN(4))
		inputs, weighted := make([]Input, len(picks)), map[string][]float64{}
		for i := range picks {
			picks[i] = tr.IntN(len(pool))
			inputs[i], _ = OpenInput(tr.tx, fmt.Append(nil, picks[i]))
			inputs[i].Weight = float64(tr.IntN(7) - 3)
			for member, score := range pool[picks[i]] {
				if by == Count {
					score = 1
				}
				weighted[member] = append(weighted[member], score*inputs[i].Weight)
			}
		}
		inAny, inAll, onlyInFirst := map[string]float64{}, map[string]float64{}, maps.Clone(pool[picks[0]])
		for member, scores := range weighted {
			inAny[member] = folds[by](scores)
			if len(scores) == len(picks) {
				inAll[member] = inAny[member]
			}
			if len(scores) > 1 {
				delete(onlyInFirst, member)
			}
		}
		tr.expect("union", Union(slices.Clone(inputs), by), inAny)
		tr.expect("intersection", Intersection(slices.Clone(inputs), by), inAll)
		tr.expect("difference", Difference(inputs, by), onlyInFirst)
	}
}
