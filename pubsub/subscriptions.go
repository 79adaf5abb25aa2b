package pubsub

import (
	"maps"
	"slices"
)

// Subscriptions is one client's record of what it listens to. Only that client uses it.
type Subscriptions struct {
	// Changed, if not nil, hears of each subscription that is added or removed.
	Changed func(kind Kind, name string, added bool)

	hub        *Hub
	subscriber Subscriber
	names      [Kinds]map[string]struct{}
	bytes      int
}

// Join returns an empty record for a subscriber.
func (h *Hub) Join(s Subscriber) Subscriptions { return Subscriptions{hub: h, subscriber: s} }

// Add subscribes.
func (s *Subscriptions) Add(kind Kind, name string) {
	if s.names[kind] == nil {
		s.names[kind] = map[string]struct{}{}
	}
	if _, subscribed := s.names[kind][name]; subscribed {
		return
	}
	s.names[kind][name] = struct{}{}
	s.bytes += SubscriptionBytes(name)
	s.hub.Subscribe(kind, name, s.subscriber)
	if s.Changed != nil {
		s.Changed(kind, name, true)
	}
}

// Remove unsubscribes.
func (s *Subscriptions) Remove(kind Kind, name string) {
	if _, subscribed := s.names[kind][name]; subscribed {
		delete(s.names[kind], name)
		s.bytes -= SubscriptionBytes(name)
		if len(s.names[kind]) == 0 {
			s.names[kind] = nil // a map never shrinks
		}
		s.hub.Unsubscribe(kind, name, s.subscriber)
		if s.Changed != nil {
			s.Changed(kind, name, false)
		}
	}
}

// Clear ends every subscription.
func (s *Subscriptions) Clear() {
	for kind, names := range s.names {
		for name := range names {
			s.Remove(Kind(kind), name)
		}
	}
}

// Bytes is the memory that the subscriptions hold.
func (s *Subscriptions) Bytes() int { return s.bytes }

// SubscriptionBytes is about what one holds. A continuous query is also kept parsed, and filed by its values.
func SubscriptionBytes[Name string | []byte](name Name) int {
	const entryBytes, queryBytes, queryBytesPerByte = 384, 1 << 10, 64
	if len(name) > len(MapPrefix) && string(name[:len(MapPrefix)]) == MapPrefix {
		return queryBytes + queryBytesPerByte*len(name)
	}
	return entryBytes + len(name) + len(name)/8
}

// Names lists the subscriptions of one kind.
func (s *Subscriptions) Names(kind Kind) []string { return slices.Sorted(maps.Keys(s.names[kind])) }

// Count is the number of subscriptions of one kind.
func (s *Subscriptions) Count(kind Kind) int { return len(s.names[kind]) }

// Any reports whether there is a subscription of any kind.
func (s *Subscriptions) Any() bool {
	return s.Count(Channel)+s.Count(Pattern)+s.Count(ShardChannel) > 0
}
