package consensus

import (
	"math"
	"sync"
	"sync/atomic"
	"time"

	"gridis/persist"
	"gridis/store"
)

// segments keeps the log's files from being removed while a replica is rebuilt from them.
type segments struct {
	mu    sync.RWMutex
	first uint64
}

func (s *segments) keep(read func(first uint64) error) error {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return read(s.first)
}

// saves is the state of compaction.
type saves struct {
	logBytes atomic.Int64
	asked    chan struct{}

	mu     sync.Mutex
	next   *store.Commit
	status persist.Status
}

func (s *saves) open(logBytes int64) {
	s.logBytes.Store(logBytes)
	s.asked, s.status.SavedAt = make(chan struct{}, 1), time.Now()
}

// Save asks for snapshots that replace the log so far, and returns their outcome.
func (h *Host) Save() *store.Commit {
	s := &h.saves
	s.mu.Lock()
	defer s.mu.Unlock()
	if h.ctx.Err() != nil {
		return store.Failed(errClosed)
	}
	if s.next == nil {
		s.next = store.NewCommit(0)
		s.asked <- struct{}{}
	}
	return s.next
}

// Saves describes the files.
func (h *Host) Saves() persist.Status {
	h.saves.mu.Lock()
	status := h.saves.status
	status.SaveWanted, status.LogBytes = h.saves.next != nil, h.saves.logBytes.Load()
	h.saves.mu.Unlock()
	for _, g := range h.groups {
		status.SnapshotBytes += g.currentBase().bytes
	}
	return status
}

func (h *Host) compactWhenDue() {
	const maxSegments = 64 // every start makes one
	ticker, s := time.NewTicker(time.Second), &h.saves
	defer ticker.Stop()
	for manySegments := h.log.Segments() > maxSegments; h.ctx.Err() == nil; {
		select {
		case <-s.asked:
			h.attemptCompaction()
		case <-ticker.C:
			bytes, percent := h.options.Compaction()
			if status := h.Saves(); manySegments || percent > 0 && status.LogBytes >= max(bytes, status.SnapshotBytes/100*percent) {
				manySegments = false
				h.Save()
			}
		case <-h.ctx.Done():
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.next != nil {
		s.next.Settle(errClosed)
	}
}

func (h *Host) attemptCompaction() {
	s, began := &h.saves, time.Now()
	s.mu.Lock()
	outcome := s.next
	s.next, s.status.Saving = nil, true
	s.mu.Unlock()

	err := h.options.Reserve.Lend(h.compact)

	s.mu.Lock()
	if s.status.Saving, s.status.SaveErr, s.status.SaveTook = false, err, time.Since(began); err == nil {
		s.status.Saves++
		s.status.SavedAt = time.Now()
	}
	s.mu.Unlock()
	outcome.Settle(err)
}

// A debt is how far a replica's snapshot must reach before the older segments can go.
type debt struct{ replica, index uint64 }

// compact starts a segment, has every replica's snapshot cover the earlier ones, and removes those.
func (h *Host) compact() error {
	debts := make([]debt, len(h.groups))
	var segment uint64
	var replaced int64
	err := h.await(h.errands, func() error {
		replaced = h.saves.logBytes.Load()
		err := h.rotate(debts)
		if segment = h.log.Segment(); err != nil {
			h.stop(err)
		}
		return err
	})
	for i := 0; i < len(debts) && err == nil; i++ {
		err = h.groups[i].pay(debts[i])
	}
	if err != nil {
		return err
	}
	// Lock would keep out new readers, and one group's rebuilding may be waiting for another's.
	for !h.segments.mu.TryLock() {
		time.Sleep(tick)
	}
	defer h.segments.mu.Unlock()
	h.segments.first = segment
	h.saves.logBytes.Add(-replaced)
	return h.log.RemoveBefore(segment)
}

// rotate repeats in the new segment all that no snapshot will have.
func (h *Host) rotate(debts []debt) error {
	if err := h.write(false); err != nil {
		return err
	}
	if err := h.onDisk(h.log.Rotate); err != nil {
		return err
	}
	for i, g := range h.groups {
		r := g.replica
		if r == nil {
			h.addVote(i, vote{replica: g.lastReplica})
			continue
		}
		h.addVote(i, r.vote)
		for _, e := range r.log.from(r.handed+1, math.MaxUint64) {
			h.addEntry(i, e)
		}
		debts[i] = debt{r.id, r.handed}
	}
	return h.write(true)
}

func (g *Group) pay(d debt) error {
	for {
		var c *copying
		err := g.host.await(g.worker.tasks, func() error {
			if b := g.currentBase(); b.replica == d.replica && b.index < d.index {
				c = g.startCopying(d.replica)
			}
			return nil
		})
		if err != nil || c == nil {
			return err
		}
		if <-c.done; c.err != nil && !isAbandoned(c.err) {
			return c.err
		}
	}
}

// await has another goroutine do some work.
func (h *Host) await(m mailbox, work func() error) error {
	done := make(chan error, 1)
	m.put(func() { done <- work() })
	select {
	case err := <-done:
		return err
	case <-h.ctx.Done():
		return errClosed
	}
}
