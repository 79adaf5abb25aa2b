package engine

import (
	"gridis/command"
	"gridis/pubsub"
	"gridis/store"
)

// localRouter is the Router of a single node, where every request runs here.
type localRouter struct {
	Coordinator // nil, since no Site here Coordinates or Spans
	x           *Executor
}

func newLocalRouter(x *Executor) Router { return &localRouter{x: x} }

func (l *localRouter) Route(r *Request) error {
	site := &everywhere
	if r.Spec.Is(command.Loading) {
		site = &Site{Slot: AnySlot} // no shard is led until the data has been loaded
	}
	return l.x.Execute(r, site)
}

func (l *localRouter) Queue(r *Request) error {
	if err := l.x.Admit(r); err != nil {
		return err
	}
	return l.x.checkCapacity(r.Spec)
}

func (*localRouter) Locate(r *Request) (site Site, atomic bool, err error) {
	return everywhere, r.Spec.Scope != command.ScopeShards, nil
}

func (*localRouter) AwaitDefinitions() error { return nil }

func (*localRouter) ConfirmDefinitions() error { return nil }

func (*localRouter) HoldTimer(store.Shards) (release func(), err error) { return func() {}, nil }

func (l *localRouter) Prefetch()                          { l.x.Prefetch(l.x.Tenant.Store) }
func (*localRouter) Window() int                          { return 0 }
func (*localRouter) Ahead() int                           { return 0 }
func (*localRouter) Subscribed(pubsub.Kind, string, bool) {}
func (*localRouter) Unwatch()                             {}
func (*localRouter) Reset()                               {}
