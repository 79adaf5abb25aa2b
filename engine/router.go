package engine

import (
	"gridis/command"
	"gridis/pubsub"
	"gridis/resp"
	"gridis/store"
	"gridis/tenant"
	"gridis/tenant/fence"
)

// Router decides where one caller's requests run. A single node has the trivial one, and a cluster that of package route.
type Router interface {
	// Route has a request run, and its reply written. It returns an error only if there is no reply.
	Route(*Request) error
	// Queue checks a request that MULTI is about to queue.
	Queue(*Request) error
	// Locate says where a timer's request would run, and whether that is in one transaction, on the leader of the timer's home.
	Locate(*Request) (site Site, atomic bool, err error)
	// AwaitDefinitions is for a request that has changed some. It returns once they hold in every partition.
	AwaitDefinitions() error
	// ConfirmDefinitions returns once this member has all those that had been changed when it was called.
	ConfirmDefinitions() error
	// HoldTimer keeps a timer's shard from being handed to another member until release.
	HoldTimer(home store.Shards) (release func(), err error)

	// Window is how many requests are worth preparing at once, or 0 if prefetching alone decides that.
	Window() int
	// Prefetch starts loading what the batch will read.
	Prefetch()
	// Ahead counts the later requests of the batch that have run already, along with an earlier one.
	Ahead() int

	// Subscribed hears of each subscription that the caller adds or removes.
	Subscribed(kind pubsub.Kind, name string, added bool)
	// Unwatch follows the end of the caller's WATCH.
	Unwatch()
	// Reset follows the caller's leaving its tenant.
	Reset()

	Coordinator
}

// Coordinator is what a Router does for a request whose data is with other members. A single node is never asked.
type Coordinator interface {
	// Scatter has a task done by the leaders of its shards, within the transaction if there is one.
	Scatter(command.Request, command.Task) ([][]byte, error)

	// Coordinate runs work as one transaction, in whichever partitions it turns out to need, and returns their number.
	// It may undo work and call it again. If work fails, all is undone. After tenant.ErrNotLeader nothing has happened.
	Coordinate(need Need, work func() error) (partitions int, err error)
	// Latch adds this member's locks on some shards to the transaction, whether or not it leads them.
	Latch(store.Shards) error
	// RunAcross runs a command of the transaction where its keys are. The Share is all of the command.
	RunAcross(*Share, fence.Footprint) error

	// Peek is command.Executor's, within the transaction of a request.
	Peek(r command.Request, key []byte, contents bool, work func(*store.Entry)) error
	// TakeUnchecked is the shards in which the transaction has changed constrained entries since it was last called.
	TakeUnchecked() store.Shards

	// StandInLine scatters a task that joins a command.Line. Until leave, wake is called when a try is worth it.
	StandInLine(r command.Request, task command.Task, wake func()) (leave func(), err error)
	// Enlist is the leader's side of StandInLine: it adds the command's proxy to its waiters.
	Enlist(tenant.Proxy) error
}

// Site is what a router tells the engine about the place where a request runs.
type Site struct {
	// Serves is the shards that the request may show and change. This member must lead them.
	Serves store.Shards
	// OnePartition says that the request was routed as if those were in one.
	OnePartition bool
	// Spans says that the request is a transaction that this member coordinates: see across.go.
	Spans bool
	// Slot is the one that has all the keys that nested commands may name, as for a client of Redis Cluster, or AnySlot, or NoSlot.
	Slot int
	// Coordinates says that the data is elsewhere, and that the handler reaches it only through Router.Scatter.
	Coordinates bool
	// Partial says that this is one leader's share of a request, so a command on the whole tenant locks only Serves.
	Partial bool
}

// The values of Site.Slot that are no slot.
const (
	AnySlot = -1 - iota
	NoSlot
)

// everywhere is the site of a request that has all of its tenant's data at hand.
var everywhere = Site{Serves: store.AllShards, Slot: AnySlot}

// locksOf is the shards that are locked before the request's handler is called.
func (s *Site) locksOf(r *Request) store.Shards {
	switch {
	case s.Spans:
		return 0
	case r.Spec.Scope <= command.ScopeWidening:
		return r.KeyShards
	case r.Spec.Scope != command.ScopeTenant:
		return 0
	case s.Partial:
		return s.Serves
	}
	return store.AllShards
}

const errOtherSlot resp.Error = "CROSSSLOT on this port, a script or transaction reaches only the slot of the keys that it declares: " +
	"give the keys one hash tag, or use the main port"

// reaches checks a nested request.
func (s *Site) reaches(r command.Request) error {
	if s.Slot == AnySlot {
		return nil
	}
	if slot, single := SlotOf(r, s.Slot); !single || slot != s.Slot || r.Spec.SpansSlots() {
		return errOtherSlot
	}
	return nil
}

// SlotOf narrows a slot, or NoSlot, to that of the request's keys. It reports false if no one slot has them all.
func SlotOf(r command.Request, slot int) (_ int, single bool) {
	for key := range r.Spec.KeysIn(r.Args()) {
		if own := store.Slot(key); slot == NoSlot {
			slot = own
		} else if slot != own {
			return slot, false
		}
	}
	return slot, true
}
