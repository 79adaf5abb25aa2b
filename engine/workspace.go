package engine

import (
	"slices"
	"sync/atomic"

	"gridis/command"
	"gridis/resp"
	"gridis/store"
)

const (
	// BatchSize is how many requests, and keys, are prefetched together, so that their cache misses overlap.
	BatchSize = 64
	maxPlaces = 256 // the request that fills a batch may bring many keys
)

// Workspace is the memory that running requests needs. It is lent to an Executor, so that an idle caller holds none.
type Workspace struct {
	// Reply holds the replies that have yet to be sent. That of the request under way begins at ReplyStart.
	Reply      resp.Writer
	ReplyStart int
	// Batch is the requests that have been prepared. Those from Next on have yet to be submitted.
	Batch []Request
	Next  int

	places    []store.Place
	keptBytes int // of Reply, by the workspace rather than for its caller
	stripe    int // of the statistics
	meter     meter
	detached  bool
}

var workspaces atomic.Int32

// NewWorkspace returns a workspace for one goroutine at a time.
func NewWorkspace() *Workspace {
	return &Workspace{stripe: int(workspaces.Add(1) & 0xffff)}
}

// ClearBatch makes room for the next batch.
func (w *Workspace) ClearBatch() { w.Batch, w.Next, w.places = w.Batch[:0], 0, w.places[:0] }

// DropBatch is ClearBatch that also lets go of the requests' memory.
func (w *Workspace) DropBatch() { w.Batch, w.Next, w.places = nil, 0, nil }

// BatchIsFull reports whether a larger batch would gain nothing, given Router.Window.
func (w *Workspace) BatchIsFull(window int) bool {
	if window > 0 {
		return len(w.Batch) >= window
	}
	return len(w.Batch) >= BatchSize || len(w.places) >= BatchSize
}

// Request is a command.Request whose keys have been hashed.
type Request struct {
	command.Request
	// Err, if not nil, is why the request is to be refused. Spec is nil if the command is unknown.
	Err error
	// KeyShards is the shards of the keys that it names.
	KeyShards store.Shards
	// Places is those of its first keys.
	Places []store.Place
	// Admitted says that the request has passed this member's Admit.
	Admitted bool
}

// Begin lends the executor a workspace, for requests that have just arrived in so many bytes.
func (x *Executor) Begin(w *Workspace, inputBytes int) {
	x.work, w.detached, w.Reply.Protocol = w, false, x.Protocol
	w.Reply.Owner = budget{x}
	w.meter.start(x.Engine.Clock, inputBytes)
}

// End gives the workspace back. Commands that have run since the last ReadClock would go uncounted.
func (x *Executor) End() {
	x.work.Reply.Owner, x.work = nil, nil
	// An idle caller must not keep a request or a workspace in memory.
	for f := &x.top; f != nil; f = f.child {
		f.Words, f.Args, f.declared, f.Reply = nil, nil, nil, nil
	}
	x.tx.Prepare(0, nil)
}

// Workspace is nil except between Begin and End.
func (x *Executor) Workspace() *Workspace { return x.work }

// Prepare adds a request to the batch. The result is good until the next is added.
func (x *Executor) Prepare(words [][]byte) *Request {
	w := x.work
	w.Batch = slices.Grow(w.Batch, 1)[:len(w.Batch)+1]
	r, start := &w.Batch[len(w.Batch)-1], len(w.places)
	r.Request, r.Err = x.Engine.Table.Resolve(words)
	r.KeyShards, r.Admitted = 0, false
	if r.Err == nil {
		r.KeyShards = x.place(&w.places, &r.Request, nil)
	}
	r.Places = w.places[start:]
	return r
}

// place hashes a request's keys, unless they are among the known, and appends their places for as long as there is room.
func (x *Executor) place(places *[]store.Place, r *command.Request, known []store.Place) store.Shards {
	sole, n := r.Spec.SoleKey(), len(*places)
	if sole == 0 || n == cap(*places) {
		return x.placeEach(places, r, known)
	}
	*places = (*places)[:n+1]
	return x.Tenant.Store.Locate(&(*places)[n], r.Words[sole], known)
}

func (x *Executor) placeEach(places *[]store.Place, r *command.Request, known []store.Place) (shards store.Shards) {
	var place store.Place
	for key := range r.Spec.KeysIn(r.Args()) {
		shards |= x.Tenant.Store.Locate(&place, key, known)
		if len(*places) < maxPlaces {
			*places = append(*places, place)
		}
	}
	return shards
}

// Prefetch starts loading what the batch will read from a store.
func (x *Executor) Prefetch(data *store.Store) {
	if places := x.work.places; len(places) > 1 && x.LoggedIn {
		data.Prefetch(x.tx.DB(), places)
	}
}
