package scheduler

import (
	"fmt"
	"iter"
	"strings"

	"gridis/store"
	"gridis/store/codec"
)

// Sort is that of the Scheduler's definitions. A timer has two, so that a run does
// not store the spec again. Their names start with the tag of the timer's home.
const Sort = "timer"

const (
	specMark     = "s:" // undefining it deletes the timer
	progressMark = "p:"
)

func (t *timer) recordName(mark string) string { return store.Tag(int(t.home)) + mark + t.name }

func (t *timer) progress() []byte {
	return make(codec.Record, 0, 32+len(t.history)).Int(t.due).Int(t.runs).Bool(t.paused).Text(string(t.history))
}

// Restore implements store.Definitions. The record shows that its shard is not
// this server's to lead, or not yet, so none of that shard's timers runs until Lead.
func (s *Scheduler) Restore(tx *store.Tx, record string, value []byte) error {
	home := store.ShardOf([]byte(record))
	rest := strings.TrimPrefix(record, store.Tag(home.First()))
	err := codec.ErrCorrupt
	if name, isSpec := strings.CutPrefix(rest, specMark); isSpec {
		err = s.restoreSpec(tx, s.follow(name, home), newTimer(name, home.First(), value))
	} else if name, isProgress := strings.CutPrefix(rest, progressMark); isProgress {
		err = s.restoreProgress(tx, s.follow(name, home), value)
	}
	if err != nil {
		return fmt.Errorf("timer record %q: %w", record, err)
	}
	return nil
}

// follow stops leading a shard, and returns its timer of this name, or nil.
func (s *Scheduler) follow(name string, home store.Shards) *timer {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.led &^= home
	t, _ := s.timers.Get(probe(name, home.First()))
	return t
}

func (s *Scheduler) restoreSpec(tx *store.Tx, old, t *timer) error {
	if t.spec == "" {
		s.replace(tx, old, nil)
		return nil
	}
	spec, err := decodeSpec(t.spec)
	if err != nil {
		return err
	}
	if _, err := spec.schedule(); err != nil {
		tx.Store().Logger().Warn("a stored timer will fail at its due time, and must be set again", "timer", t.name, "error", err)
	}
	s.replace(tx, old, t)
	return nil
}

// restoreProgress passes over a timer that is missing: a snapshot may already lack one that the log deletes later.
func (s *Scheduler) restoreProgress(tx *store.Tx, old *timer, value []byte) error {
	if old == nil {
		return nil
	}
	t, r := old.clone(), codec.Read(value)
	t.due, t.runs, t.paused, t.history = r.Int(), r.Int(), r.Bool(), history(r.Text())
	if _, err := t.history.runs(t.name); err != nil || r.Err() != nil {
		return codec.ErrCorrupt
	}
	t.turn, t.owed = t.due, 0
	if t.history.unfinished() {
		t.turn = 0 // the run is to be failed at once
	}
	s.replace(tx, old, t)
	return nil
}

// Stored implements store.Definitions.
func (s *Scheduler) Stored() iter.Seq2[string, []byte] {
	return func(yield func(string, []byte) bool) {
		var view View
		s.store.Settled(func() { view = s.View() })
		view.timers.Scan(func(t *timer) bool {
			return yield(t.recordName(specMark), []byte(t.spec)) && yield(t.recordName(progressMark), t.progress())
		})
	}
}

// Wipe is store.Sort.Wipe.
func (s *Scheduler) Wipe(tx *store.Tx) {
	s.View().timers.Scan(func(t *timer) bool {
		if tx.Locked().Covers(t.shard()) {
			s.swap(t, nil)
		}
		return true
	})
}
