package consensus

import (
	"math"
	"sync"
	"sync/atomic"
	"time"

	"gridis/internal/longlock"
	"gridis/persist"
	"gridis/store"
)

// segments keeps the log's files from being removed while a replica is rebuilt from them.
type segments struct {
	mu    longlock.RWMutex
	first uint64
}

func (s *segments) keep(read func(first uint64) error) error {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return read(s.first)
}

// saves is the state of log compaction, which snapshots every group and then removes the old segments.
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

// Save asks for a compaction. The commit that it returns settles once snapshots have replaced the log so far.
func (mr *MultiRaft) Save() *store.Commit {
	s := &mr.saves
	s.mu.Lock()
	defer s.mu.Unlock()
	if mr.ctx.Err() != nil {
		return store.Failed(errClosed)
	}
	if s.next == nil {
		s.next = store.NewCommit(0)
		s.asked <- struct{}{}
	}
	return s.next
}

// Saves reports the sizes of the log and the snapshots, and how the last compaction went.
func (mr *MultiRaft) Saves() persist.Status {
	mr.saves.mu.Lock()
	status := mr.saves.status
	status.SaveWanted, status.LogBytes = mr.saves.next != nil, mr.saves.logBytes.Load()
	mr.saves.mu.Unlock()
	for _, g := range mr.groups {
		status.SnapshotBytes += g.currentSnapshot().bytes
	}
	return status
}

func (mr *MultiRaft) compactWhenDue() {
	const maxSegments = 64 // each start of the server adds one
	ticker, s := time.NewTicker(time.Second), &mr.saves
	defer ticker.Stop()
	for manySegments := mr.log.Segments() > maxSegments; mr.ctx.Err() == nil; {
		select {
		case <-s.asked:
			mr.attemptCompaction()
		case <-ticker.C:
			bytes, percent := mr.options.Compaction()
			if status := mr.Saves(); manySegments || percent > 0 && status.LogBytes >= max(bytes, status.SnapshotBytes/100*percent) {
				manySegments = false
				mr.Save()
			}
		case <-mr.ctx.Done():
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.next != nil {
		s.next.Settle(errClosed)
	}
}

func (mr *MultiRaft) attemptCompaction() {
	s, began := &mr.saves, time.Now()
	s.mu.Lock()
	outcome := s.next
	s.next, s.status.Saving, s.status.SaveBegan = nil, true, time.Now()
	s.mu.Unlock()

	err := mr.options.Reserve.Lend(mr.compact)

	s.mu.Lock()
	s.status.Saving, s.status.SaveErr, s.status.SaveTook = false, err, time.Since(began)
	if err == nil {
		s.status.Saves++
		s.status.SavedAt = time.Now()
	}
	s.mu.Unlock()
	outcome.Settle(err)
}

// A snapshotTarget is how far a replica's snapshot must reach before the older segments can go.
type snapshotTarget struct{ replica, index uint64 }

// compact starts a segment, has every replica's snapshot cover the earlier ones, and removes those.
func (mr *MultiRaft) compact() error {
	targets := make([]snapshotTarget, len(mr.groups))
	var segment uint64
	var replaced int64
	err := mr.await(mr.tasks, func() error {
		replaced = mr.saves.logBytes.Load()
		err := mr.rotate(targets)
		segment = mr.log.Segment()
		if err != nil {
			mr.stop(err)
		}
		return err
	})
	for i := 0; i < len(targets) && err == nil; i++ {
		err = mr.groups[i].snapshotThrough(targets[i])
	}
	if err != nil {
		return err
	}
	// Poll, because a waiting Lock would keep out new readers. That could deadlock: one group's reload may hold the
	// read lock while it waits for another group's.
	for !mr.segments.mu.TryLock() {
		time.Sleep(tick)
	}
	defer mr.segments.mu.Unlock()
	mr.segments.first = segment
	mr.saves.logBytes.Add(-replaced)
	return mr.log.RemoveBefore(segment)
}

// rotate starts a new segment, and copies into it what no snapshot will hold: each group's hard state and its
// uncommitted entries. It fills targets with the index that each group's snapshot must reach.
func (mr *MultiRaft) rotate(targets []snapshotTarget) error {
	if err := mr.write(false); err != nil {
		return err
	}
	if err := mr.onDisk(mr.log.Rotate); err != nil {
		return err
	}
	for i, g := range mr.groups {
		r := g.replica
		if r == nil {
			mr.addHardState(i, hardState{replica: g.lastReplica})
			continue
		}
		mr.addHardState(i, r.hardState)
		for _, e := range r.log.from(r.delivered+1, math.MaxUint64) {
			mr.addEntry(i, e)
		}
		targets[i] = snapshotTarget{r.id, r.delivered}
	}
	return mr.write(true)
}

func (g *Group) snapshotThrough(d snapshotTarget) error {
	for {
		var c *snapshotJob
		err := g.multi.await(g.worker.tasks, func() error {
			if b := g.currentSnapshot(); b.replica == d.replica && b.index < d.index {
				c = g.startSnapshot(d.replica, fromMachine)
			}
			return nil
		})
		if err != nil || c == nil {
			return err
		}
		<-c.done
		if isAbandoned(c.err) {
			time.Sleep(tick) // the cause may last, as while the replica waits to be rebuilt
		} else if c.err != nil {
			return c.err
		}
	}
}

// await runs work on the goroutine that serves a queue, and waits for its result.
func (mr *MultiRaft) await(m taskQueue, work func() error) error {
	done := make(chan error, 1)
	m.put(func() { done <- work() })
	select {
	case err := <-done:
		return err
	case <-mr.ctx.Done():
		return errClosed
	}
}
