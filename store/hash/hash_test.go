package hash

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"strings"
	"testing"

	"gridis/store"
	"gridis/store/pack"
)

type clock struct{ now int64 }

func (c *clock) Now() int64 { return c.now }
func (*clock) Detach()      {}
func (*clock) Pace()        {}

type field struct {
	value    string
	deadline int64
}

// trial is a hash beside the map that it must agree with.
type trial struct {
	*testing.T
	*rand.Rand
	clock
	tx    *store.Tx
	model map[string]field
	names int
}

func (tr *trial) open() Hash {
	h, _ := Open(tr.tx, []byte("h"))
	return h
}

func (tr *trial) change(h *Hash) {
	name, deadline := fmt.Sprint(tr.IntN(tr.names)), int64(0)
	if tr.IntN(3) > 0 {
		deadline = tr.now + tr.Int64N(1000)
	}
	old, existed := tr.model[name]
	switch luck := tr.IntN(5); {
	case luck == 0:
		delete(tr.model, name)
		if h.Remove([]byte(name)) != existed {
			tr.Fatalf("Remove(%q) did not report %v", name, existed)
		}
	case luck == 1 && existed:
		tr.model[name] = field{old.value, deadline}
		h.SetDeadline([]byte(name), deadline)
	default:
		value := strings.Repeat(string(rune('a'+tr.IntN(26))), tr.IntN(15)*tr.IntN(15))
		tr.model[name] = (field{value, deadline})
		if h.Put(pack.Pair{Field: []byte(name), Value: []byte(value), Deadline: deadline}) == existed {
			tr.Fatalf("Put(%q) did not report %v", name, !existed)
		}
	}
}

func (tr *trial) check(h *Hash) {
	walked, scanned := map[string]field{}, map[string]field{}
	for p := range h.All() {
		walked[string(p.Field)] = field{string(p.Value), p.Deadline}
	}
	visit := func(p pack.Pair) {
		got, _ := h.Get(p.Field)
		scanned[string(got.Field)] = field{string(got.Value), got.Deadline}
	}
	for cursor := h.Scan(0, 50, visit); cursor != 0; cursor = h.Scan(cursor, 50, visit) {
	}
	if !maps.Equal(walked, tr.model) || !maps.Equal(scanned, tr.model) || h.Len() != len(tr.model) || h.Exists() != (len(tr.model) > 0) {
		tr.Fatalf("at %d: %d fields, %d walked and %d scanned, are not the %d expected", tr.now, h.Len(), len(walked), len(scanned), len(tr.model))
	}
}

// round is one transaction. What is due expires on lookup or in a sweep, and either may be undone.
func (tr *trial) round(changes int) {
	tr.now += tr.Int64N(40)
	maps.DeleteFunc(tr.model, func(_ string, f field) bool { return f.deadline != 0 && f.deadline < tr.now })
	if err := tr.tx.Lock(store.AllShards, nil); err != nil {
		tr.Fatal(err)
	}
	defer tr.tx.Unlock()
	if tr.IntN(4) == 0 {
		before, point := maps.Clone(tr.model), tr.tx.Savepoint()
		h := tr.open()
		for range changes {
			tr.change(&h)
		}
		tr.tx.Rollback(point)
		tr.model = before
	}
	for shard := range store.ShardOf([]byte("h")).All() {
		for tr.IntN(2) == 0 && tr.tx.ExpireSome(shard) {
		}
		tr.tx.CompactSome(shard)
	}
	h := tr.open()
	for range changes {
		tr.change(&h)
	}
	tr.tx.Commit()
	tr.check(&h)
}

func TestAgreesWithAMap(t *testing.T) {
	for _, names := range []int{2, 30, 60, 3000} {
		t.Run(fmt.Sprint(names, " fields"), func(t *testing.T) {
			s := store.New(store.Options{ExpireElements: ExpireFields})
			defer s.Close()
			s.SetPacking(store.Packing{HashFields: 40, HashValueBytes: 200})
			tr := &trial{T: t, Rand: rand.New(rand.NewPCG(1, 2)), clock: clock{now: 1}, model: map[string]field{}, names: names}
			tr.tx = s.NewTx(&tr.clock)
			for range 150 {
				tr.round(tr.IntN(2 + names/8))
			}
			for range 80 { // until every deadline has passed
				tr.round(0)
			}
		})
	}
}
