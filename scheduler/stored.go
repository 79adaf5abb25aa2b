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

// RecordNames is what any change to a timer defines one of, wherever its home is.
func RecordNames(name string) (records [][]byte) {
	for home := range store.ShardCount {
		t := probe(name, home)
		records = append(records, []byte(t.recordName(specMark)), []byte(t.recordName(progressMark)))
	}
	return records
}

func (t *timer) progress() []byte {
	r := make(codec.Record, 0, 32+len(t.history)).Int(t.due).Int(t.runs).Bool(t.paused).Text(string(t.history))
	if t.retry != nil {
		r = r.Int(t.retry.at).Int(t.retry.due).Int(t.retry.number)
	}
	return r
}

func (t *timer) readProgress(value []byte) error {
	r := codec.Read(value)
	t.due, t.runs, t.paused, t.history = r.Int(), r.Int(), r.Bool(), history(r.Text())
	t.retry = nil
	if len(r.Rest()) > 0 {
		t.retry = &retry{r.Int(), r.Int(), r.Int()}
	}
	if _, err := t.history.runs(t.name); err != nil || r.Err() != nil {
		return codec.ErrCorrupt
	}
	t.turn, t.owed = t.next(), 0
	if t.history.unfinished() {
		t.turn = 0 // the run is to be failed at once
	}
	return nil
}

// Restore implements store.Definitions. A record that is replayed shows that its shard
// is not this server's to lead, or not yet, so none of that shard's timers runs until Lead.
func (s *Scheduler) Restore(tx *store.Tx, record string, value []byte) error {
	home := store.ShardOf([]byte(record))
	if adopted, _ := tx.Adopted(); adopted == nil {
		s.follow(home)
	}
	rest := strings.TrimPrefix(record, store.Tag(home.First()))
	err := codec.ErrCorrupt
	if name, isSpec := strings.CutPrefix(rest, specMark); isSpec {
		err = s.restoreSpec(tx, s.at(name, home.First()), newTimer(name, home.First(), value))
	} else if name, isProgress := strings.CutPrefix(rest, progressMark); isProgress {
		err = s.restoreProgress(tx, s.at(name, home.First()), value)
	}
	if err != nil {
		return fmt.Errorf("timer record %q: %w", record, err)
	}
	return nil
}

func (s *Scheduler) follow(home store.Shards) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.led &^= home
}

// at returns a home's timer of this name, or nil.
func (s *Scheduler) at(name string, home int) *timer {
	s.mu.Lock()
	defer s.mu.Unlock()
	t, _ := s.timers.Get(probe(name, home))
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
	t := old.clone()
	if err := t.readProgress(value); err != nil {
		return err
	}
	if adopted, _ := tx.Adopted(); adopted != nil {
		t.turn = max(t.turn, s.now()) // as when it was set: a due time that had passed by then is not missed
	}
	s.replace(tx, old, t)
	return nil
}

// Stored implements store.Definitions.
func (s *Scheduler) Stored() iter.Seq2[string, []byte] {
	return func(yield func(string, []byte) bool) {
		var frozen iter.Seq2[string, []byte]
		s.store.Settled(func() { frozen = s.Frozen(store.AllShards) })
		frozen(yield)
	}
}

// Frozen is store.Sort.Frozen.
func (s *Scheduler) Frozen(store.Shards) iter.Seq2[string, []byte] {
	view := s.View()
	return func(yield func(string, []byte) bool) {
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
