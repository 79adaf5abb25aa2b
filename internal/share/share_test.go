package share_test

import (
	"math/rand/v2"
	"testing"

	"gridis/internal/share"
)

func joined(size int64, count int) []share.Share {
	pool, shares := new(share.Pool), make([]share.Share, count)
	pool.Resize(size)
	for i := range shares {
		shares[i].Join(pool)
	}
	return shares
}

func TestAGreedyShareLeavesEachOtherItsGuarantee(t *testing.T) {
	for count, want := range map[int][2]int64{1: {1024, 0}, 2: {896, 128}, 3: {896, 64}, 4: {832, 64}} {
		shares := joined(1024, count)
		for shares[0].Take(1) {
		}
		if got := [2]int64{shares[0].Used(), shares[count-1].Room()}; got != want {
			t.Errorf("of %d shares, the first took %d and left the last %d; want %v", count, got[0], got[1], want)
		}
	}
}

func TestSharesNeverTakeMoreThanThePool(t *testing.T) {
	const size = 1000
	random, shares := rand.New(rand.NewPCG(1, 2)), joined(size, 5)
	var total int64
	for range 10_000 {
		s := &shares[random.IntN(len(shares))]
		amount := random.Int64N(300) - min(s.Used(), 100)
		fits := amount <= s.Room()
		if s.Take(amount) != fits {
			t.Fatalf("Take(%d) disagrees with Room", amount)
		}
		if fits {
			total += amount
		}
		if total > size {
			t.Fatalf("the shares have taken %d", total)
		}
	}
}

func TestAShareThatLeavesFreesWhatItHeld(t *testing.T) {
	shares := joined(1024, 2)
	shares[0].Add(896)
	shares[0].Join(nil)
	if room := shares[1].Room(); room != 1024 {
		t.Errorf("the other has room for %d", room)
	}
}
