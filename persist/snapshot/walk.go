// Package snapshot copies tenants, without fork and without stopping them, as
// batches of changes. The copy is of the moment at which it ends: see replay.Copy.
package snapshot

import (
	"context"
	"sync"
	"time"

	"gridis/internal/notify"
	"gridis/persist/batch"
	"gridis/store"
	"gridis/store/replay"
)

const (
	batchBytes = 256 << 10
	// The walk waits while this much is unwritten.
	backlogBytes = 1 << 20
)

// Walk is a snapshot under way.
type Walk struct {
	// FlushesFirst has the copy so far written before each call of cut, so that little is left to write after it.
	FlushesFirst bool

	shared  bool
	sources []source
	copies  map[*store.Store]*source // a tenant that is not here was created during the walk, so all its changes are kept

	mu        sync.Mutex
	out       batch.Writer
	following bool // all the definitions have been read
	defined   batch.Writer
	ready     chan struct{}
	taken     chan struct{}
	flushes   chan chan struct{} // each is closed once all before it has been written
}

type source struct {
	store     *store.Store
	shards    store.Shards
	copy      *replay.Copy
	remaining store.Shards // the shards still to be walked; under Walk.mu
}

// NewWalk prepares to copy the shards that filter selects of each store, with or without their shared definitions.
// Every transaction on those shards must be passed to Follow, starting before Run is called. It may span others too.
func NewWalk(stores []*store.Store, filter batch.ShardFilter, shared bool) *Walk {
	w := &Walk{shared: shared, copies: map[*store.Store]*source{}, ready: make(chan struct{}, 1), taken: make(chan struct{}, 1)}
	w.flushes = make(chan chan struct{}, 1)
	for _, s := range stores {
		if shards := filter(s); shards != 0 {
			w.sources = append(w.sources, source{s, shards, replay.NewCopy(s), shards})
		}
	}
	for i := range w.sources {
		w.copies[w.sources[i].store] = &w.sources[i]
	}
	return w
}

// Follow adds a concurrent transaction's changes to the snapshot, where the walk has already copied their keys. It must
// be called in the order of the log, and under the transaction's locks.
func (w *Walk) Follow(s *store.Store, locked store.Shards, changes []store.Change) {
	w.mu.Lock()
	defer w.mu.Unlock()
	src, out := w.copies[s], &w.out
	if !w.following {
		// Hold these back until the definitions have been copied, since the copies may be older.
		out = &w.defined
	}
	out.Begin(s.Number())
	for i := range changes {
		switch c := &changes[i]; {
		case !c.Op.Stored():
		case src == nil:
			out.Add(c)
		case c.Op == store.OpDefine:
			if w.shared || src.shards.Covers(store.ShardOf(c.Key)) {
				out.Add(c)
			}
		case !c.Op.OnDatabase():
			src.remaining |= src.copy.Follow(locked, c, out.Add) & src.shards
		case locked&src.shards != 0:
			src.copy.Follow(locked, new(batch.Within(*c, locked&src.shards)), out.Add)
		}
	}
	out.End()
	w.wakeWriter()
}

// Lags reports whether changes are coming faster than they are written. Follow never waits, so its caller must slow them.
func (w *Walk) Lags() bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return len(w.out.Bytes) > 2*backlogBytes
}

// Run copies the data, and passes each batch to write. Then it calls cut, which must call whole while no Follow
// can run. If whole reports that the copy is complete, cut must stop all further calls of Follow and report true.
// Otherwise the walk goes on.
func (w *Walk) Run(ctx context.Context, write func([]byte) error, cut func(whole func() bool) bool) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	// Walking has a goroutine of its own, so that writing goes on while it waits for a lock.
	walked := make(chan error, 1)
	go func() { walked <- w.walk(ctx, cut) }()
	var spare []byte
	for over := false; !over; {
		var flushed chan struct{}
		select {
		case <-w.ready:
		case flushed = <-w.flushes:
		case err := <-walked:
			over = true
			if err != nil {
				return err
			}
		}
		spare = w.take(spare)
		if err := write(spare); err != nil {
			cancel()
			if !over {
				<-walked //nolint:errcheck // it has just been cancelled
			}
			return err
		}
		if flushed != nil {
			close(flushed)
		}
	}
	return nil
}

// flush returns once the output so far has been written.
func (w *Walk) flush(ctx context.Context) error {
	flushed := make(chan struct{})
	w.flushes <- flushed
	select {
	case <-flushed:
	case <-ctx.Done():
	}
	return ctx.Err()
}

func (w *Walk) walk(ctx context.Context, cut func(whole func() bool) bool) error {
	for i := range w.sources {
		if err := w.copyDefinitions(ctx, &w.sources[i]); err != nil {
			return err
		}
	}
	w.mu.Lock()
	w.out.Bytes, w.defined.Bytes, w.following = append(w.out.Bytes, w.defined.Bytes...), nil, true
	w.mu.Unlock()
	// With nothing left to copy, only this test sees that the walk has been cancelled.
	for ctx.Err() == nil {
		for i := range w.sources {
			if err := w.copyKeys(ctx, &w.sources[i]); err != nil {
				return err
			}
		}
		if w.FlushesFirst && w.flush(ctx) != nil {
			break
		}
		if cut(w.whole) {
			return nil
		}
	}
	return ctx.Err()
}

func (w *Walk) copyDefinitions(ctx context.Context, src *source) error {
	var step batch.Writer
	step.Begin(src.store.Number())
	for _, sort := range src.store.Sorts() {
		if sort.Shared && !w.shared {
			continue
		}
		for name, value := range sort.StoredIn(src.shards) {
			step.Add(&store.Change{Op: store.OpDefine, Field: []byte(sort.Name), Key: []byte(name), Value: value})
			if len(step.Bytes) >= batchBytes {
				w.add(src, &step, 0)
				if err := w.awaitRoom(ctx); err != nil {
					return err
				}
			}
		}
	}
	w.add(src, &step, 0)
	return nil
}

func (w *Walk) copyKeys(ctx context.Context, src *source) error {
	tx := src.store.NewTx(replay.Pacer{})
	var step batch.Writer
	step.Begin(src.store.Number())
	rested := time.Now()
	for i := range w.remaining(src).All() {
		for done := false; !done; {
			if tx.Lock(1<<i, ctx.Done()) != nil {
				return ctx.Err()
			}
			var finished store.Shards
			if done = src.copy.Step(tx, i, step.Add); done {
				finished = 1 << i
			}
			w.add(src, &step, finished)
			tx.Unlock()
			if err := w.awaitRoom(ctx); err != nil {
				return err
			}
			// Sleep half the time. With no core to spare, the walk would otherwise take whole time slices from clients.
			if time.Since(rested) > 500*time.Microsecond {
				time.Sleep(500 * time.Microsecond)
				rested = time.Now()
			}
		}
	}
	return nil
}

// add moves a step's changes to the output, and begins the next step.
func (w *Walk) add(src *source, step *batch.Writer, finished store.Shards) {
	step.End()
	w.mu.Lock()
	if len(step.Bytes) > backlogBytes && len(w.out.Bytes) == 0 {
		w.out.Bytes, step.Bytes = step.Bytes, nil // a large value is not copied again
	} else {
		w.out.Bytes = append(w.out.Bytes, step.Bytes...)
	}
	src.remaining &^= finished
	w.wakeWriter()
	w.mu.Unlock()
	step.Bytes = step.Bytes[:0]
	step.Begin(src.store.Number())
}

func (w *Walk) remaining(src *source) store.Shards {
	w.mu.Lock()
	defer w.mu.Unlock()
	return src.remaining
}

func (w *Walk) whole() bool {
	for i := range w.sources {
		if w.remaining(&w.sources[i]) != 0 {
			return false
		}
	}
	return true
}

func (w *Walk) wakeWriter() {
	if len(w.out.Bytes) >= batchBytes {
		notify.Send(w.ready)
	}
}

func (w *Walk) take(spare []byte) (taken []byte) {
	w.mu.Lock()
	defer w.mu.Unlock()
	taken, w.out.Bytes = w.out.Bytes, spare[:0]
	notify.Send(w.taken)
	return taken
}

func (w *Walk) awaitRoom(ctx context.Context) error {
	for ctx.Err() == nil {
		w.mu.Lock()
		backlog := len(w.out.Bytes)
		w.mu.Unlock()
		if backlog < backlogBytes {
			return nil
		}
		select {
		case <-w.taken:
		case <-ctx.Done():
		}
	}
	return ctx.Err()
}
