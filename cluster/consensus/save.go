package consensus

import (
	"context"
	"errors"
	"fmt"
	"log/slog"

	"gridis/persist/snapshot"
)

// Cuts are the ways to end a copy. Each calls whole while nothing is appended or
// applied, and if that reports true, makes that the moment of the copy and reports true too.
type Cuts struct {
	// Latest is for a copy of all that the machine holds, and Applied for one that leaves out what has yet to commit.
	Latest, Applied func(whole func() bool) bool
}

// copying is a snapshot under way. A change of role abandons it.
type copying struct {
	cancel func()
	done   chan struct{}
	err    error
}

func (g *Group) stopCopying() {
	if c := g.worker.copying; c != nil {
		c.cancel()
		<-c.done
		g.worker.copying = nil
	}
}

// startCopying returns the snapshot that is under way, after starting one if need be. It is the worker's.
func (g *Group) startCopying(replica uint64) *copying {
	if c := g.worker.copying; c != nil {
		select {
		case <-c.done:
		default:
			return c
		}
	}
	ctx, cancel := context.WithCancel(g.host.ctx)
	c, leading := &copying{cancel: cancel, done: make(chan struct{})}, g.worker.leading
	g.worker.copying = c
	go func() {
		defer close(c.done)
		defer cancel()
		if c.err = g.copy(ctx, replica, leading); c.err != nil && !isAbandoned(c.err) {
			slog.Error("a snapshot failed, and will be tried again", "group", g.number, "error", c.err)
		}
	}()
	return c
}

// saveSoon is for a replica that another needs a snapshot of.
func (r *replica) saveSoon() {
	if r.saveAsked.CompareAndSwap(false, true) {
		r.worker.tasks.put(func() {
			first, _ := r.log.FirstIndex()
			if b := r.currentBase(); b.index+1 < first || b.index < r.worker.position.roster.Index {
				r.startCopying(r.id)
			}
			r.saveAsked.Store(false)
		})
	}
}

func (g *Group) copy(ctx context.Context, replica uint64, leading bool) error {
	file, err := snapshot.Create(g.host.options.Dir, fmt.Sprintf("%s-%d", snapshot.Prefix, g.number))
	if err != nil {
		return err
	}
	defer file.Discard()
	ctx, abandon := context.WithCancel(ctx)
	defer abandon()
	c := cut{Group: g, abandon: abandon}
	cuts := Cuts{Latest: c.atApplied, Applied: c.atApplied}
	if leading {
		cuts.Latest = c.atOpenFlight
	}
	if err := g.machine.Copy(ctx, file.Add, cuts); err != nil {
		return err
	}
	if c.flight != nil {
		// The copy shows changes that may yet be lost.
		if c.flight.commit.Wait() != nil {
			return ErrAbandoned
		}
		c.position = c.flight.position
	}
	if ctx.Err() != nil {
		return ErrAbandoned
	}
	b := base{position: c.position, replica: replica}
	if err := file.End(b.mark(g.number)); err != nil {
		return err
	}
	b.bytes = file.Size()
	if err := file.PublishAs(b.name(g.number)); err != nil {
		return err
	}
	g.replaceBase(b)
	return nil
}

// ErrAbandoned ends a snapshot that is simply to be taken again.
var ErrAbandoned = errors.New("the replica changed during its snapshot")

func isAbandoned(err error) bool {
	return errors.Is(err, ErrAbandoned) || errors.Is(err, context.Canceled)
}

// A cut is where in the log a copy ends.
type cut struct {
	*Group
	abandon  func()
	position position
	flight   *flight // whose position it is, if that is not known yet
}

func (c *cut) atApplied(whole func() bool) bool {
	c.worker.applying.Lock()
	defer c.worker.applying.Unlock()
	c.position = c.worker.position
	return whole()
}

func (c *cut) atOpenFlight(whole func() bool) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.accepted == 0 || c.accepted != c.served || c.tainted {
		c.abandon()
		return true
	}
	if !whole() {
		return false
	}
	c.flight = c.board()
	c.flight.logged = true
	c.sealed, c.open = append(c.sealed, c.flight), nil
	c.wake()
	return true
}
