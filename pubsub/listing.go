package pubsub

// Subscription is one subscriber's hold on one name.
type Subscription struct {
	Kind       Kind
	Name       string
	Subscriber Subscriber
}

// Subscriptions lists them all, in no order.
func (h *Hub) Subscriptions() (all []Subscription) {
	h.mu.RLock()
	defer h.mu.RUnlock()
	for kind, names := range h.subscribers {
		for name, subscribers := range names {
			for s := range subscribers {
				all = append(all, Subscription{Kind(kind), name, s})
			}
		}
	}
	return all
}
