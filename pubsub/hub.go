// Package pubsub carries messages to the clients that listen for them.
package pubsub

import (
	"iter"
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"gridis/internal/glob"
	"gridis/pubsub/event"
	"gridis/resp"
	"gridis/store"
)

// Subscriber is a client's end of a subscription.
type Subscriber interface {
	// Push queues a RESP3 push, which must not leave before commit succeeds.
	// It never waits. It may write to message, but leaves it as it was and does not keep it.
	Push(message []byte, commit *store.Commit)
}

// Kind is a family of subscriptions, each with its own names.
type Kind uint8

// The kinds.
const (
	Channel Kind = iota
	Pattern
	ShardChannel
	Kinds = 3
)

// Hub is one tenant's subscriptions. The zero Hub is empty and ready.
type Hub struct {
	mu          sync.RWMutex
	subscribers [Kinds]map[string]map[Subscriber]struct{}
	queries     map[string]struct{} // the channels of continuous queries
	newQueries  []newQuery          // the latest of those, oldest first
	mapVersion  atomic.Uint64
	// delivering gives a message to all its subscribers before the next, so that they agree on the order.
	delivering sync.Mutex
}

// Subscribe adds a subscription.
func (h *Hub) Subscribe(kind Kind, name string, s Subscriber) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.subscribers[kind] == nil {
		h.subscribers[kind] = map[string]map[Subscriber]struct{}{}
	}
	if h.subscribers[kind][name] == nil {
		h.subscribers[kind][name] = map[Subscriber]struct{}{}
		h.noteName(kind, name, true)
	}
	h.subscribers[kind][name][s] = struct{}{}
}

// Unsubscribe ends a subscription. Nothing is pushed for it after this returns.
func (h *Hub) Unsubscribe(kind Kind, name string, s Subscriber) {
	h.mu.Lock()
	defer h.mu.Unlock()
	delete(h.subscribers[kind][name], s)
	if len(h.subscribers[kind][name]) == 0 {
		delete(h.subscribers[kind], name)
		h.noteName(kind, name, false)
	}
	if len(h.subscribers[kind]) == 0 {
		h.subscribers[kind] = nil // a map never shrinks
	}
}

// Any reports whether there is a subscription.
func (h *Hub) Any() bool {
	h.mu.RLock()
	defer h.mu.RUnlock()
	return len(h.subscribers[Channel])+len(h.subscribers[Pattern])+len(h.subscribers[ShardChannel]) > 0
}

// Names lists the channels or patterns that have subscribers.
func (h *Hub) Names(kind Kind) []string {
	h.mu.RLock()
	defer h.mu.RUnlock()
	return slices.Collect(maps.Keys(h.subscribers[kind]))
}

// Subscribers counts the subscriptions to exactly this name.
func (h *Hub) Subscribers(kind Kind, name []byte) int {
	h.mu.RLock()
	defer h.mu.RUnlock()
	return len(h.subscribers[kind][string(name)])
}

// Receivers counts the deliveries that a message on a Channel or ShardChannel would make.
func (h *Hub) Receivers(kind Kind, channel []byte) int {
	h.mu.RLock()
	defer h.mu.RUnlock()
	n := len(h.subscribers[kind][string(channel)])
	for _, subscribers := range h.matching(kind, channel) {
		n += len(subscribers)
	}
	return n
}

// Publish sends a message on a Channel or ShardChannel, to leave once commit succeeds.
func (h *Hub) Publish(kind Kind, channel, message []byte, commit *store.Commit) {
	h.publish(kind, channel, message, nil, nil, commit)
}

// PublishTo sends a message on a Channel at once, to those of its subscribers that pass a test.
func (h *Hub) PublishTo(channel, message string, chosen func(Subscriber) bool) {
	h.publish(Channel, []byte(channel), []byte(message), nil, chosen, nil)
}

// publish takes an encoded audience, which if empty is everyone. chosen may be nil.
func (h *Hub) publish(kind Kind, channel, message, audience []byte, chosen func(Subscriber) bool, commit *store.Commit) {
	h.mu.RLock()
	defer h.mu.RUnlock()
	if len(h.subscribers[kind][string(channel)]) == 0 && len(h.subscribers[Pattern]) == 0 {
		return
	}
	h.delivering.Lock()
	defer h.delivering.Unlock()
	w := resp.Writer{Protocol: resp.RESP3}
	send := func(subscribers map[Subscriber]struct{}) {
		w.Bulk(channel)
		head := w.Len()
		w.Bulk(message)
		admitted := readAudience(audience)
		for s := range subscribers {
			switch viewer, isViewer := s.(event.Viewer); {
			case chosen != nil && !chosen(s):
			case len(audience) == 0:
				s.Push(w.Bytes(), commit)
			case !isViewer || !admitted.Admits(viewer):
			case admitted.HidesOutcome(viewer):
				var redacted resp.Writer
				redacted.Raw(w.Bytes()[:head])
				redacted.Bulk(event.WithoutOutcome(message))
				s.Push(redacted.Bytes(), commit)
			default:
				s.Push(w.Bytes(), commit)
			}
		}
		w.Truncate(0)
	}
	if subscribers := h.subscribers[kind][string(channel)]; len(subscribers) > 0 {
		w.Push(3)
		w.String([Kinds]string{Channel: "message", ShardChannel: "smessage"}[kind])
		send(subscribers)
	}
	for pattern, subscribers := range h.matching(kind, channel) {
		w.Push(4)
		w.String("pmessage")
		w.String(pattern)
		send(subscribers)
	}
}

// Read publishes a transaction's messages and events.
func (h *Hub) Read(changes []store.Change, commit *store.Commit) {
	for i := range changes {
		if c := &changes[i]; c.Op == store.OpPublish {
			h.publish(Kind(c.N), c.Key, c.Value, c.Field, nil, commit)
		}
	}
}

// Message is the change that publishes on a Channel or ShardChannel if its transaction commits.
func Message(kind Kind, channel, message []byte) store.Change {
	return store.Change{Op: store.OpPublish, Key: channel, Value: message, N: int64(kind)}
}

func (h *Hub) matching(kind Kind, channel []byte) iter.Seq2[string, map[Subscriber]struct{}] {
	return func(yield func(string, map[Subscriber]struct{}) bool) {
		if kind != Channel || len(h.subscribers[Pattern]) == 0 || IsQueryChannel(channel) {
			return
		}
		for pattern, subscribers := range h.subscribers[Pattern] {
			if glob.Match(pattern, channel) && !yield(pattern, subscribers) {
				return
			}
		}
	}
}
