package pubsub

// Census counts subscriptions, as the methods of a Hub do.
type Census interface {
	Names(Kind) []string
	Subscribers(kind Kind, name []byte) int
}

// Proxy is a Subscriber that stands for a client of another member.
type Proxy interface{ StandsIn() }

// Local leaves out the proxies.
func (h *Hub) Local() Census { return local{h} }

type local struct{ hub *Hub }

func (l local) Names(kind Kind) (names []string) {
	l.hub.mu.RLock()
	defer l.hub.mu.RUnlock()
	for name, subscribers := range l.hub.subscribers[kind] {
		if countLocal(subscribers) > 0 {
			names = append(names, name)
		}
	}
	return names
}

func (l local) Subscribers(kind Kind, name []byte) int {
	l.hub.mu.RLock()
	defer l.hub.mu.RUnlock()
	return countLocal(l.hub.subscribers[kind][string(name)])
}

func countLocal(subscribers map[Subscriber]struct{}) (n int) {
	for s := range subscribers {
		if _, isProxy := s.(Proxy); !isProxy {
			n++
		}
	}
	return n
}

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
