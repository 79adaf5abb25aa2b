package zset

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gridis/store"
	"gridis/store/storetest"
)

// trial is a sorted set beside the sorted slice that it must agree with.
type trial struct {
	*testing.T
	*rand.Rand
	tx    *store.Tx
	z     SortedSet
	model []Element
	score func(*rand.Rand, int) float64
	added int
}

func newTrial(t *testing.T) *trial {
	tx := storetest.Begin(t, store.Packing{SortedSetMembers: 128, SortedValueBytes: 300})
	tr := &trial{T: t, Rand: rand.New(rand.NewPCG(1, 2)), tx: tx}
	tr.z, _ = Open(tr.tx, []byte("z"))
	return tr
}

func (tr *trial) put(member []byte, isNew bool) {
	tr.added++
	e := Element{member, tr.score(tr.Rand, tr.added)}
	if tr.z.Put(e) != isNew {
		tr.Fatalf("Put(%q) did not report %v", member, isNew)
	}
	at, _ := slices.BinarySearchFunc(tr.model, e, compare)
	tr.model = slices.Insert(tr.model, at, e)
}

func (tr *trial) change(grow bool) {
	if len(tr.model) == 0 || tr.IntN(10) == 0 || grow && tr.IntN(4) > 0 {
		tr.put(fmt.Appendf(nil, "%x%s%d", tr.IntN(4096), strings.Repeat("-", tr.IntN(15)*tr.IntN(15)), tr.added), true)
		return
	}
	at := tr.IntN(len(tr.model))
	member, end := tr.model[at].Member, at+1
	switch tr.IntN(4) {
	case 0:
		tr.model = slices.Delete(tr.model, at, end)
		tr.put(member, false)
		return
	case 1:
		end = min(at+tr.IntN(6), len(tr.model))
		tr.z.RemoveRanks(Span{at, end})
	default:
		if !tr.z.Remove(member) || tr.z.Remove(member) {
			tr.Fatalf("%q was not removed exactly once", member)
		}
	}
	tr.model = slices.Delete(tr.model, at, end)
}

func (tr *trial) check() {
	same := func(a, b Element) bool { return compare(a, b) == 0 }
	if !slices.EqualFunc(slices.Collect(tr.z.All()), tr.model, same) || tr.z.Exists() != (len(tr.model) > 0) {
		tr.Fatalf("the %d elements are not the %d expected", tr.z.Len(), len(tr.model))
	}
	for range min(len(tr.model), 20) {
		at := tr.IntN(len(tr.model))
		e := tr.model[at]
		rank, _ := tr.z.Rank(e.Member)
		if score, found := tr.z.Score(e.Member); !found || score != e.Score || rank != at {
			tr.Fatalf("%q has score %v and rank %d, want %v and %d", e.Member, score, rank, e.Score, at)
		}
		below := slices.IndexFunc(tr.model, func(other Element) bool { return other.Score == e.Score })
		if got := tr.z.CountScoresBelow(e.Score, false); got != below {
			tr.Fatalf("%d scores are below %v, want %d", got, e.Score, below)
		}
		if tied := tr.model[0].Score == tr.model[len(tr.model)-1].Score; tied && tr.z.CountMembersBelow(e.Member, true) != at+1 {
			tr.Fatalf("the members up to %q are not %d", e.Member, at+1)
		}
		ranks := Span{at, len(tr.model)}.Slice(0, tr.IntN(200), Ascending)
		got := slices.Collect(tr.z.Range(ranks, Descending))
		slices.Reverse(got)
		if !slices.EqualFunc(got, tr.model[ranks.Start:ranks.End], same) {
			tr.Fatalf("ranks %v differ in reverse", ranks)
		}
	}
}

// round makes some changes, which it may undo, and some steps of compaction.
func (tr *trial) round(grow bool) (compacted bool) {
	changes := 1 + tr.IntN(10+len(tr.model)/8)
	if tr.IntN(4) == 0 {
		before, point := slices.Clone(tr.model), tr.tx.Savepoint()
		for range changes {
			tr.change(!grow)
		}
		tr.tx.Rollback(point)
		tr.model = before
	}
	for range changes {
		tr.change(grow)
	}
	tr.tx.Commit()
	for shard := range store.ShardOf(tr.z.Key()).All() {
		for range 10 {
			compacted = tr.tx.CompactSome(shard) || compacted
		}
	}
	tr.check()
	return compacted
}

func TestAgreesWithASortedSlice(t *testing.T) {
	for name, score := range map[string]func(*rand.Rand, int) float64{
		"tied":    func(*rand.Rand, int) float64 { return 0 },
		"rising":  func(_ *rand.Rand, n int) float64 { return float64(n) },
		"falling": func(_ *rand.Rand, n int) float64 { return -float64(n) / 100 },
		"mixed": func(r *rand.Rand, _ int) float64 {
			return []float64{r.NormFloat64(), float64(r.IntN(300)), math.Inf(1), math.Inf(-1)}[r.IntN(4)]
		},
	} {
		t.Run(name, func(t *testing.T) {
			tr := newTrial(t)
			tr.score = score
			for len(tr.model) < 7000 { // three levels of tree
				tr.round(true)
			}
			compacted := false
			for len(tr.model) > 0 {
				compacted = tr.round(false) || compacted
			}
			if !compacted {
				t.Error("nothing was ever compacted")
			}
		})
	}
}

func TestScoresPackExactlyAndTightly(t *testing.T) {
	for score, want := range map[float64]int{
		0: 0, 223: 0, 224: 2, -1: 1, -128: 1, -129: 2, 0.1: 1, 19.99: 2, -0.001: 1, 1.7e12: 6, 1<<55 - 4: 7,
		1 << 55: 8, math.Pi: 8, math.MaxFloat64: 8, math.SmallestNonzeroFloat64: 8, math.Inf(-1): 8,
	} {
		p := Element{[]byte("m"), score}.pack()
		b := make([]byte, p.size())
		p.put(b)
		if e, size := nextElement(b); e.Score != score || string(e.Member) != "m" || size != 3+want {
			t.Errorf("%v came back as %v in %d bytes, want %d", score, e, size, 3+want)
		}
	}
}

func TestCellsAreAllThatALargeSetHolds(t *testing.T) {
	tr := newTrial(t)
	tr.score = func(r *rand.Rand, _ int) float64 { return r.Float64() }
	for len(tr.model) < 3000 {
		tr.round(true)
	}
	l, used := tr.z.large(), int64(0)
	for cell := range l.Cells() {
		used += int64(len(l.heap.Bytes(cell)))
	}
	if want := l.heap.Usage().Used; used != want {
		t.Errorf("the cells hold %d bytes, and the heap %d", used, want)
	}
}
