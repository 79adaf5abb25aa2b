package hll

import (
	"errors"
	"math"
	"math/rand/v2"
	"strconv"
	"testing"

	"gridis/store"
	"gridis/store/replay"
)

func newSketch(t *testing.T, sparseBytes int) *Sketch {
	s := store.New(store.Options{})
	s.SetPacking(store.Packing{SparseHyperLogLogBytes: sparseBytes})
	s.Demand(store.Values)
	tx := s.NewTx(replay.Pacer{})
	if err := tx.Lock(store.AllShards, nil); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		tx.Unlock()
		s.Close()
	})
	sketch, _ := Open(tx, []byte("h"))
	return &sketch
}

func TestBothEncodingsGiveOneCloseEstimate(t *testing.T) {
	const standardError = 1.04 / 128
	growing, alwaysDense := newSketch(t, 3000), newSketch(t, 0)
	for n, checked := 1, 1; n <= 300_000; n++ {
		item := [][]byte{strconv.AppendInt(nil, int64(n), 10)}
		a, _ := growing.Add(item)
		if b, _ := alwaysDense.Add(item); a != b {
			t.Fatalf("item %d changed only one of the sketches", n)
		}
		growing.Tx().Commit()
		changes, _ := alwaysDense.Tx().Commit()
		if n > 1 && a && len(changes[0].Value) > groupBytes {
			t.Fatalf("one item made a change of %d bytes", len(changes[0].Value))
		}
		if n < checked {
			continue
		}
		checked += 1 + checked/2
		got, _ := growing.Count()
		other, _ := alwaysDense.Count()
		alwaysDense.Tx().Commit()
		if got != other || math.Abs(float64(got)-float64(n)) > 1+4*standardError*float64(n) {
			t.Errorf("%d items are estimated as %d and %d", n, got, other)
		}
		if n < 1000 && growing.isDense() || n > 3000 && !growing.isDense() {
			t.Errorf("%d items have the wrong encoding", n)
		}
	}
}

func TestARankTooHighForSparseMakesItDense(t *testing.T) {
	s := newSketch(t, 3000)
	d := s.draft()
	_, _ = d.raise(0, maxSparseRank)
	wasSparse := d.bytes[encodingAt] == sparseEncoding
	_, _ = d.raise(registerCount-1, maxRank)
	if all := dense(d.bytes[headerBytes:]); !wasSparse || all.get(0) != maxSparseRank || all.get(registerCount-1) != maxRank {
		t.Error("the ranks were not kept")
	}
}

func TestDamageIsReportedAndChangesNothing(t *testing.T) {
	s, random, reported := newSketch(t, 60), rand.New(rand.NewPCG(1, 1)), 0
	for range 3000 {
		s.Delete()
		items := make([][]byte, 30)
		for i := range items {
			items[i] = strconv.AppendUint(nil, random.Uint64(), 36)
		}
		_, _ = s.Add(items[:5])
		s.Patch(headerBytes+random.IntN(len(s.Bytes())-headerBytes+2), []byte{byte(random.Uint32())})
		before := string(s.Bytes())
		var u Union
		unionErr := u.Include(s)
		_, countErr := s.Count()
		if countErr != unionErr {
			t.Fatalf("Count says %v of %q, and a union %v", countErr, before, unionErr)
		}
		if _, err := s.Add(items); errors.Is(err, ErrCorrupt) {
			reported++
			if countErr == nil || string(s.Bytes()) != before {
				t.Fatalf("%q was refused though sound, or was changed", before)
			}
		}
		s.Tx().Commit()
	}
	if reported == 0 {
		t.Error("no damage was ever noticed")
	}
}
