package scheduler

import (
	"gridis/scheduler/schedule"
	"gridis/store"
	"gridis/store/codec"
)

// Set adds or replaces a timer. Like the other edits it needs Locks(name) held, and it also needs the spec's Home.
//
// A replacement keeps the pause and the history. A recurring timer that is the
// same, but for who sets it, also keeps its due time.
func (s *Scheduler) Set(tx *store.Tx, name string, spec *Spec) error {
	now := s.now()
	due, err := spec.FirstDue(now)
	if err != nil {
		return err
	}
	old, t := s.find(name, tx.Led()), newTimer(name, spec.Home(name).First(), spec.encode())
	t.due, t.turn = due, max(due, now)
	same := false
	if old != nil {
		t.paused, t.runs, t.history = old.paused, old.runs, old.history
		before := old.decode()
		before.Owner = spec.Owner
		if !before.Audience().Equal(spec.Audience()) {
			t.history = t.history.inherited()
		}
		if same = spec.recurs() && old.due != schedule.Never && string(before.encode()) == t.spec; same {
			t.due, t.turn, t.owed, t.retry = old.due, old.turn, old.owed, old.retry
		}
		if same && old.spec == t.spec {
			return nil
		}
		if old.home != t.home {
			tx.Undefine(Sort, old.recordName(specMark))
		}
	}
	tx.Define(Sort, t.recordName(specMark), []byte(t.spec))
	s.save(tx, old, t)
	if !same && !t.paused {
		s.announceNext(tx, t, spec, "scheduled")
	}
	return nil
}

// Delete cancels a timer. A run that is under way goes on.
func (s *Scheduler) Delete(tx *store.Tx, name string) {
	if t := s.find(name, tx.Led()); t != nil {
		s.announceNext(tx, t, t.decode(), "cancelled")
		s.remove(tx, t)
	}
}

// Withdraw takes a timer out of its home, which must be locked, with no event. It returns the timer, for Deposit.
func (s *Scheduler) Withdraw(tx *store.Tx, name string, home int) []byte {
	t := s.at(name, home)
	s.remove(tx, t)
	return codec.Record(nil).Text(t.name).Text(t.spec).Bytes(t.progress())
}

// Deposit puts a withdrawn timer in another home. It stores nothing, so the transaction must go on to Set it or be undone.
func (s *Scheduler) Deposit(tx *store.Tx, withdrawn []byte, home int) error {
	r := codec.Read(withdrawn)
	t := newTimer(r.Text(), home, r.Bytes())
	if err := t.readProgress(r.Bytes()); err != nil {
		return err
	}
	s.replace(tx, nil, t)
	return nil
}

// SetPaused pauses or resumes a timer. Due times that fall in a pause are not
// missed but passed over, except that a one-shot timer runs when it is resumed.
func (s *Scheduler) SetPaused(tx *store.Tx, name string, paused bool) {
	old := s.find(name, tx.Led())
	if old == nil || old.paused == paused {
		return
	}
	t, spec, now := old.clone(), old.decode(), s.now()
	t.due = old.resumedDue(spec, now)
	t.paused, t.turn, t.owed = paused, max(t.next(), now), 0
	s.save(tx, old, t)
	if !paused {
		s.announceNext(tx, t, spec, "scheduled")
	}
}

func (s *Scheduler) save(tx *store.Tx, old, t *timer) {
	tx.Define(Sort, t.recordName(progressMark), t.progress())
	s.replace(tx, old, t)
}

func (s *Scheduler) remove(tx *store.Tx, t *timer) {
	tx.Undefine(Sort, t.recordName(specMark))
	s.replace(tx, t, nil)
}
