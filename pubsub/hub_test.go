package pubsub_test

import (
	"runtime"
	"slices"
	"strconv"
	"sync"
	"testing"

	"gridis/pubsub"
	"gridis/store"
)

// listener lets other publishers run after each message.
type listener struct {
	mu    sync.Mutex
	heard []string
}

func (l *listener) Push(message []byte, _ *store.Commit) {
	defer runtime.Gosched()
	l.mu.Lock()
	defer l.mu.Unlock()
	l.heard = append(l.heard, string(message))
}

func TestSubscribersHearConcurrentPublishersInOneOrder(t *testing.T) {
	var hub pubsub.Hub
	var a, b listener
	hub.Subscribe(pubsub.Channel, "news", &a)
	hub.Subscribe(pubsub.Channel, "news", &b)
	var publishers sync.WaitGroup
	for i := range 1000 {
		publishers.Go(func() { hub.Publish(pubsub.Channel, []byte("news"), []byte(strconv.Itoa(i)), nil) })
	}
	publishers.Wait()
	if len(a.heard) != 1000 || !slices.Equal(a.heard, b.heard) {
		t.Errorf("they heard %d and %d messages, and not the same 1000 in the same order", len(a.heard), len(b.heard))
	}
}
