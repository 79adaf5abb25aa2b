package tenant

import (
	"testing"
	"time"

	"gridis/store"
)

func TestAnUnclaimedWatchEndsHoweverOftenItIsHandedOn(t *testing.T) {
	s := store.New(store.Options{})
	defer s.Close()
	first, second, began := Watches{store: s}, Watches{store: s}, time.Now()
	first.Insert([]WatchedKey{{Watch: 1, Key: "k"}}, began)
	second.Insert(first.Extract(store.AllShards), began.Add(unclaimedLife/2))
	if again := first.Extract(store.AllShards); again != nil {
		t.Errorf("the watch was handed on twice: %v", again)
	}
	second.expire(began.Add(unclaimedLife - time.Second))
	if second.Keys() != 1 || second.Bytes() == 0 {
		t.Errorf("too early there are %d keys, in %d bytes", second.Keys(), second.Bytes())
	}
	for _, ws := range []*Watches{&first, &second} {
		ws.expire(began.Add(unclaimedLife))
		if ws.Keys() != 0 || ws.Bytes() != 0 {
			t.Errorf("%d keys are left, in %d bytes", ws.Keys(), ws.Bytes())
		}
	}
}
