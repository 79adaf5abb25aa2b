package scheduler

import (
	"github.com/tidwall/btree"

	"gridis/scheduler/schedule"
	"gridis/store"
)

// A queue is those of one shard's timers that have a turn coming. It needs the Scheduler's mutex.
type queue struct {
	timers *btree.BTreeG[*timer]
	first  *timer
	// since is when this server began to lead the shard. Earlier due times passed while it could not run them.
	// It stays 0 in a cluster, where a change of leader is no outage, and only lateness counts.
	since int64
}

func byTurn(a, b *timer) bool { return a.turn < b.turn || a.turn == b.turn && a.name < b.name }

// Lead says whose timers this server runs: it keeps the rest, and changes them only by Restore.
// It is for when everything that their commands need has been restored. A run under way goes on.
func (s *Scheduler) Lead(shards store.Shards) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for i := range (shards &^ s.led).All() {
		if !s.store.Shared() {
			s.queues[i].since = s.now()
		}
	}
	s.led = shards
	s.arm()
}

func (s *Scheduler) enqueue(t *timer) {
	if s.running[t.name] != 0 || !t.history.unfinished() && (t.paused || t.next() == schedule.Never) {
		return
	}
	q := &s.queues[t.home]
	if q.timers == nil {
		q.timers = newTree(byTurn)
	}
	q.timers.Set(t)
	if q.first == nil || byTurn(t, q.first) {
		q.first = t
		s.arm()
	}
}

func (s *Scheduler) dequeue(t *timer) {
	if q := &s.queues[t.home]; q.first != nil {
		q.timers.Delete(t)
		if q.first == t {
			q.first, _ = q.timers.Min()
		}
	}
}

// next is the timer with the first turn, or nil.
func (s *Scheduler) next() (first *timer) {
	for i := range s.led.All() {
		if t := s.queues[i].first; t != nil && (first == nil || byTurn(t, first)) {
			first = t
		}
	}
	return first
}

// claim takes t out of its queue for a run, unless it has been changed or is being run.
func (s *Scheduler) claim(tx *store.Tx, t *timer, scheduled bool) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if now, _ := s.timers.Get(t); now != t || s.running[t.name] != 0 || !tx.Led().Covers(t.shard()) || scheduled && !s.led.Covers(t.shard()) {
		return false
	}
	s.running[t.name] = t.shard()
	s.dequeue(t)
	return true
}

// release ends a claim, and queues whichever timer has the name by now.
func (s *Scheduler) release(name string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.running, name)
	for t := range s.named(name) {
		s.enqueue(t)
	}
}
