package fence_test

import (
	"testing"

	"gridis/store"
	"gridis/tenant/fence"
)

var (
	a, neighbour = fence.Around([]byte("{t}a")), fence.Around([]byte("{t}b"))
	shard        = fence.Footprint{Whole: store.ShardOf([]byte("{t}"))}
)

func TestAnIntentHoldsUpItsKeysAndWhoeverSearchesItsShard(t *testing.T) {
	var table fence.Table
	raised, c := table.Raise(fence.Intent, a, 0), new(fence.Contender)
	if table.Obstacle(a, c) != raised || table.Obstacle(shard, c) != raised || table.Obstacle(neighbour, c) != nil {
		t.Error("the intent is not in the way of just its key and its shard")
	}
	table.Lift(raised)
	if table.Any(store.AllShards) || !raised.Await(0) {
		t.Error("the fence still stands")
	}
}

func TestOnlyYoungerTransactionsWaitForAClaimOrAReservation(t *testing.T) {
	var table fence.Table
	older, waiter, younger := &fence.Contender{Age: 1, Prepares: true}, &fence.Contender{Age: 2, Prepares: true}, &fence.Contender{Age: 3, Prepares: true}
	intent := table.Raise(fence.Intent, a, 0)
	table.Claim(a, waiter, intent)
	table.Lift(intent)
	table.Raise(fence.Reservation, neighbour, waiter.Age)
	for _, need := range []fence.Footprint{a, neighbour} {
		if table.Obstacle(need, older) != nil || table.Obstacle(need, waiter) != nil || table.Obstacle(need, younger) == nil {
			t.Error("the turns are not by age")
		}
	}
	table.Withdraw(waiter)
	if table.Obstacle(a, younger) != nil {
		t.Error("a claim has outlasted its transaction")
	}
}

func TestWindowsShareOnlyWhatTheyRead(t *testing.T) {
	var table fence.Table
	var none fence.Footprint
	w := table.OpenWindow(a, neighbour)
	reader, writer, owner := &fence.Contender{OnlyReads: true}, new(fence.Contender), &fence.Contender{Window: w}
	switch {
	case table.OpenWindow(none, a) != nil || table.OpenWindow(neighbour, none) != nil:
		t.Error("two windows are open on a key that one writes")
	case table.Obstacle(a, reader) != nil || table.Obstacle(a, writer) == nil || table.Obstacle(neighbour, reader) == nil:
		t.Error("others do not wait for just what conflicts")
	case table.Obstacle(shard, owner) != nil:
		t.Error("a window is in its own way")
	case table.OpenWindow(a, none) == nil:
		t.Error("two windows cannot read one key")
	}
}
