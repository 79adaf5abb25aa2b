package snapshot

import (
	"context"
	"errors"
	"testing"

	"gridis/persist/batch"
	"gridis/store"
)

func TestAWalkThatIsCancelledAtItsCutEnds(t *testing.T) {
	s := store.New(store.Options{})
	defer s.Close()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	cuts := 0
	err := NewWalk([]*store.Store{s}, batch.AllShards, true).Run(ctx, func([]byte) error { return nil }, func(func() bool) bool {
		cancel()
		cuts++
		return cuts > 100
	})
	if !errors.Is(err, context.Canceled) || cuts != 1 {
		t.Errorf("it ended after %d cuts, with %v", cuts, err)
	}
}
