package store

import (
	"fmt"
	"math/rand/v2"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"

	"gridis/store/alloc"
)

// Prefetch takes no lock. It must neither fault nor disturb anything, whatever becomes of the tables that it reads.
func TestPrefetchSurvivesEveryChangeToAShard(t *testing.T) {
	const keys, rounds = 30_000, 4
	s := New(Options{})
	defer s.Close()
	s.SetPolicy(AllKeysLRU)
	places := make([]Place, keys)
	for i := range places {
		places[i] = s.Place(fmt.Append(nil, "{one shard}", i))
	}
	var done atomic.Bool
	var readers sync.WaitGroup
	for db := range 2 {
		readers.Go(func() {
			for !done.Load() {
				s.Prefetch(db, places[rand.IntN(keys-64):][:64])
			}
		})
	}
	defer readers.Wait()
	defer done.Store(true)

	tx, shard := s.NewTx(&clock{now: 1000}), places[0].Shard()
	each := func(visit func(i int, e *Entry)) {
		tx.run(shard, func() {
			for i := range places {
				visit(i, new(tx.Find(places[i].key)))
			}
		})
	}
	for round := range rounds {
		each(func(i int, e *Entry) { e.Put(strconv.AppendInt(nil, int64(i), 10), 0) })
		each(func(i int, e *Entry) {
			if i%20 != 0 {
				e.Delete()
			}
		})
		tx.run(shard, func() {
			for tx.CompactSome(shard.First()) {
			}
			savepoint := tx.Savepoint()
			tx.Flush(0)
			tx.Rollback(savepoint)
		})
		each(func(i int, e *Entry) {
			if e.Exists() != (i%20 == 0) || e.Exists() && string(e.Bytes()) != strconv.Itoa(i) {
				t.Fatalf("in round %d, key %d is %q", round, i, e.Bytes())
			}
		})
		tx.run(shard, func() {
			sp := s.shards[shard.First()].space(0)
			for sp.keys.Len() > round*100 {
				slot := sp.keys.Random()
				tx.Evict(Victim{slot: slot, use: sp.record(slot.Ref()).lastUse(), shard: uint8(shard.First())})
			}
			tx.Swap(0, 1)
			tx.Flush(1)
		})
		alloc.Trim()
	}
}
