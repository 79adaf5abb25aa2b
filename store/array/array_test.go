package array

import (
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gridis/store"
	"gridis/store/storetest"
)

// trial is an array beside the map that it must agree with.
type trial struct {
	*testing.T
	*rand.Rand
	Array
	model map[uint64]string
	span  uint64 // of the indexes at each end
}

func (tr *trial) index() uint64 {
	if tr.IntN(8) == 0 {
		return MaxIndex - tr.Uint64N(tr.span)
	}
	return tr.Uint64N(tr.span)
}

func (tr *trial) change() {
	low := tr.index()
	if tr.IntN(5) > 0 {
		_, existed := tr.model[low]
		tr.model[low] = strings.Repeat(string(rune('a'+tr.IntN(26))), []int{0, 3, 10, 10, 10, 100, 500, 2000}[tr.IntN(8)])
		if tr.Set(low, []byte(tr.model[low])) == existed {
			tr.Fatalf("Set(%d) did not report %v", low, !existed)
		}
		return
	}
	high, before := low+min(tr.Uint64N(tr.span/20+2), MaxIndex-low), len(tr.model)
	maps.DeleteFunc(tr.model, func(index uint64, _ string) bool { return low <= index && index <= high })
	if removed := tr.Remove(low, high); removed != before-len(tr.model) {
		tr.Fatalf("Remove(%d, %d) counted %d", low, high, removed)
	}
}

func (tr *trial) check(a *Array, from, to uint64) {
	tr.Helper()
	want := slices.DeleteFunc(slices.Sorted(maps.Keys(tr.model)), func(i uint64) bool { return i < min(from, to) || i > max(from, to) })
	if from > to {
		slices.Reverse(want)
	}
	var got []uint64
	for index, value := range a.Range(from, to) {
		if again, _ := a.Get(index); string(value) != tr.model[index] || string(again) != string(value) {
			tr.Fatalf("element %d is %.20s", index, value)
		}
		got = append(got, index)
	}
	if !slices.Equal(got, want) || a.Count() != len(tr.model) {
		tr.Fatalf("of %d elements, those from %d to %d are %v, and not %v", a.Count(), from, to, got, want)
	}
}

func TestChangesAgreeWithAModelAndCanBeUndoneAndCopied(t *testing.T) {
	for _, span := range []uint64{3, 100, 5000} {
		tx := storetest.Begin(t, store.Packing{}, storetest.RecordValues)
		a, _ := Open(tx, []byte("a"))
		copied, _ := Open(tx, []byte("copy"))
		tr := &trial{t, rand.New(rand.NewPCG(span, 0)), a, map[uint64]string{}, span}
		for range 300 {
			before, saved, cursor := tx.Savepoint(), maps.Clone(tr.model), tr.Cursor()
			for range 1 + tr.IntN(20) {
				tr.change()
			}
			tr.Seek(tr.index())
			if tr.IntN(3) > 0 {
				tx.Release()
			} else {
				tx.Rollback(before)
				tr.model = saved
				if tr.Cursor() != cursor {
					t.Fatalf("the cursor is %d, and was %d", tr.Cursor(), cursor)
				}
			}
			tx.Commit()
			tr.check(&tr.Array, tr.index(), tr.index())
		}

		var copier Copier
		var changes []store.Change
		keep := func(c store.Change) {
			c.Field, c.Value = slices.Clone(c.Field), slices.Clone(c.Value)
			changes = append(changes, c)
		}
		for !copier.Step(tr.Entry, 5, keep) {
			tr.change()
			made, _ := tx.Commit()
			for _, c := range made {
				copier.Follow(c, keep)
			}
		}
		for i := range changes {
			Apply(copied.Entry, &changes[i])
		}
		tr.check(&copied, 0, MaxIndex)
	}
}

func TestADenseArrayIsSmallAndIsFreedWhole(t *testing.T) {
	const count = 100_000
	tx := storetest.Begin(t, store.Packing{})
	a, _ := Open(tx, []byte("a"))
	a.Seek(0)
	tx.Commit()
	empty := tx.Store().Account().Used()
	for _, step := range []uint64{1, count - 1} { // upward, and downward
		for i := range uint64(count) {
			a.Set(i*step%count, []byte("12345678"))
			tx.Commit()
		}
		if each := a.MemoryUsage() / count; each > 14 {
			t.Errorf("an element of 8 bytes takes %d", each)
		}
		a.Delete()
		a.Seek(0)
		tx.Commit()
		if left := tx.Store().Account().Used() - empty; left > 100 || left < -100 {
			t.Errorf("%d bytes are left", left)
		}
	}
}
