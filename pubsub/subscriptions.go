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
}

// Join returns an empty record for a subscriber.
func (h *Hub) Join(s Subscriber) Subscriptions { return Subscriptions{hub: h, subscriber: s} }

// Add subscribes.
func (s *Subscriptions) Add(kind Kind, name string) {
	if s.names[kind] == nil {
		s.names[kind] = map[string]struct{}{}
	}
	s.names[kind][name] = struct{}{}
	s.hub.Subscribe(kind, name, s.subscriber)
	if s.Changed != nil {
		s.Changed(kind, name, true)
	}
}

// Remove unsubscribes.
func (s *Subscriptions) Remove(kind Kind, name string) {
	if _, subscribed := s.names[kind][name]; subscribed {
		delete(s.names[kind], name)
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

// Names lists the subscriptions of one kind.
func (s *Subscriptions) Names(kind Kind) []string { return slices.Sorted(maps.Keys(s.names[kind])) }

// Count is the number of subscriptions of one kind.
func (s *Subscriptions) Count(kind Kind) int { return len(s.names[kind]) }

// Any reports whether there is a subscription of any kind.
func (s *Subscriptions) Any() bool {
	return s.Count(Channel)+s.Count(Pattern)+s.Count(ShardChannel) > 0
}
