// Package storetest sets up a store for the tests of its data types.
package storetest

import (
	"testing"

	"gridis/store"
)

// Begin returns a transaction that holds every shard of a new store, at time 0, until the test ends.
// setUp runs on the store before it is locked.
func Begin(t testing.TB, packing store.Packing, setUp ...func(*store.Store)) *store.Tx {
	t.Helper()
	s := store.New(store.Options{})
	s.SetPacking(packing)
	for _, f := range setUp {
		f(s)
	}
	tx := s.NewTx(idlePacer{})
	if err := tx.Lock(store.AllShards, nil); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		tx.Unlock()
		s.Close()
	})
	return tx
}

// RecordValues is a setUp for Begin that makes the store's change records carry their values.
func RecordValues(s *store.Store) { s.Demand(store.Values) }

// idlePacer is not replay.Pacer because that package imports the data types.
type idlePacer struct{}

func (idlePacer) Now() int64 { return 0 }
func (idlePacer) Detach()    {}
func (idlePacer) Pace()      {}
