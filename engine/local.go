package engine

import (
	"errors"

	"gridis/command"
	"gridis/pubsub"
	"gridis/store"
)

// localRouter is the Router of a single node, where every request runs here.
type localRouter struct{ x *Executor }

func newLocalRouter(x *Executor) Router { return localRouter{x} }

func (l localRouter) Route(r *Request) error {
	site := Everywhere
	if r.Spec.Is(command.Loading) {
		site.Serves = 0 // no shard is led until the data has been loaded
	}
	return l.x.Execute(r, site)
}

func (l localRouter) Queue(r *Request) error {
	if err := l.x.Admit(r); err != nil {
		return err
	}
	return l.x.CheckCapacity(r.Spec)
}

func (localRouter) Locate(r command.Request) (site Site, atomic bool, err error) {
	return Everywhere, r.Spec.Scope != command.ScopeShards, nil
}

var errNoLeaders = errors.New("a command that has its data at hand has nowhere to send a part")

func (localRouter) Scatter(command.Request, command.Task, store.Shards) ([][]byte, error) {
	return nil, errNoLeaders
}

func (localRouter) AwaitAtLeaders(command.Request, command.Signal) error { return errNoLeaders }

func (localRouter) HoldTimer(store.Shards) (release func(), err error) { return func() {}, nil }

func (l localRouter) Prefetch()                          { l.x.Prefetch(l.x.Tenant.Store) }
func (localRouter) Window() int                          { return 0 }
func (localRouter) Ahead() int                           { return 0 }
func (localRouter) Subscribed(pubsub.Kind, string, bool) {}
func (localRouter) Unwatch()                             {}
func (localRouter) Reset()                               {}
