package scheduler

import (
	"fmt"
	"math"
	"time"
	"unicode/utf8"

	"gridis/pubsub/event"
	"gridis/scheduler/schedule"
	"gridis/store"
)

// A job is one run on its way.
type job struct {
	*Scheduler
	runner  Runner
	spec    *Spec
	encoded string // the spec
	shards  store.Shards
	atomic  bool
	run     Run
	fault   error  // of its schedule
	retries int64  // that are left, should it fail
	letGo   func() // ends its hold
}

func (s *Scheduler) newJob(runner Runner, t *timer) (j *job, err error) {
	j = &job{Scheduler: s, runner: runner, spec: t.decode(), encoded: t.spec, letGo: func() {}}
	j.shards, j.atomic, err = runner.Prepare(&j.spec.Action)
	j.shards |= t.shard()
	return j, err
}

// transact is the transaction in which a run begins.
func (j *job) transact(work func(*store.Tx)) error {
	return j.runner.Locked(j.shards, func(tx *store.Tx) {
		j.run = Run{} // that of a try which has been undone
		work(tx)
	})
}

// hold keeps the timer here for a run that is not atomic, which the next leader would take for one that had crashed.
func (j *job) hold(t *timer) (err error) {
	if !j.atomic {
		j.letGo, err = j.runner.Hold(t.shard())
	}
	return err
}

// begin starts a claimed timer's run, and if it is atomic finishes it. Otherwise it
// stores the run as started: the mark that makes a crash a failed run, never a repeat.
func (j *job) begin(tx *store.Tx, old, t *timer, due int64) {
	t.runs++
	j.run = Run{Timer: t.name, Number: t.runs, Due: due, Start: j.now()}
	t.history = t.history.with(&j.run, j.options.Load().HistoryLength)
	j.announce(tx, Started.String(), j.spec, &j.run, nil)
	if !j.atomic {
		j.save(tx, old, t)
		j.runner.Commit()
		return
	}
	j.replace(tx, old, t)
	result, err := j.act()
	j.finish(tx, result, err)
}

func (j *job) underWay() bool { return j.run.Number > 0 && j.run.Status == Started }

func (j *job) act() ([]byte, error) {
	if j.fault != nil {
		return nil, fmt.Errorf("ERR the timer has stopped, and must be set again: %w", j.fault)
	}
	if len(j.spec.Words) == 0 {
		return []byte("null"), nil
	}
	return j.runner.Run(&j.run, j.options.Load().MaxResultBytes)
}

// complete does the rest of a run that is not atomic. If the server stops first, or ceases to lead the timer, the mark stands.
func (j *job) complete() {
	var result []byte
	failure := j.runner.Sync()
	if failure == nil {
		result, failure = j.act()
	}
	home := j.spec.Home(j.run.Timer)
	for j.underWay() && j.ctx.Err() == nil && j.store.Led().Covers(home) {
		err := j.runner.Locked(home|j.Locks(j.run.Timer)&j.store.Led(), func(tx *store.Tx) {
			if tx.Locked().Covers(j.Locks(j.run.Timer) & tx.Led()) {
				j.finish(tx, result, failure)
			}
		})
		if err != nil {
			time.Sleep(retryDelay)
		}
	}
	if j.underWay() {
		j.release(j.run.Timer)
	}
}

// finish looks the timer up again, since its own command or a client may have replaced or deleted it.
func (j *job) finish(tx *store.Tx, result []byte, failure error) {
	details := j.conclude(result, failure)
	j.announce(tx, j.run.Status.String(), j.spec, &j.run, details)
	switch old := j.find(j.run.Timer, tx.Led()); {
	case old == nil || !old.history.unfinished(): // it is gone, or is a new timer by the same name
	case old.due == schedule.Never && failure == nil && !j.spec.recurs():
		j.remove(tx, old)
	default:
		t, run := old.clone(), j.run
		run.Inherited = old.spec != j.encoded && !old.decode().Audience().Equal(j.spec.Audience())
		t.history, t.turn = t.history.with(&run, j.options.Load().HistoryLength), max(t.turn, t.next())
		if failure != nil && j.retries > 0 && old.spec == j.encoded {
			t.retry = j.nextRetry()
			t.turn = min(t.turn, t.retry.at)
		}
		j.save(tx, old, t)
	}
	// Until this is in the log, the claim keeps edits of the name from getting there first.
	j.runner.Commit()
	j.release(j.run.Timer)
}

func (j *job) nextRetry() *retry {
	made := j.spec.Retries - j.retries
	wait := min(math.Ldexp(float64(j.spec.RetryMillis), int(made)), float64(schedule.Latest))
	return &retry{at: min(j.run.End+int64(wait), schedule.Latest), due: j.run.Due, number: made + 1}
}

// conclude fills in the run, and returns the members that its last event adds.
func (j *job) conclude(result []byte, failure error) (details event.JSON) {
	run := &j.run
	run.Status, run.End = Completed, max(j.now(), run.Start)
	switch {
	case failure != nil:
		text := failure.Error()
		run.Status, run.Outcome = Failed, []byte(cut(text, maxOutcomeBytes))
		return details.Member("error").Text(cut(text, j.options.Load().MaxResultBytes))
	case result == nil:
		return details.Member("truncated").Raw("true")
	case len(result) <= maxOutcomeBytes:
		run.Outcome = result
	}
	return append(details.Member("result"), result...)
}

// cut shortens text, without splitting a character.
func cut(text string, size int) string {
	if len(text) <= size {
		return text
	}
	for size > 0 && !utf8.RuneStart(text[size]) {
		size--
	}
	return text[:size]
}
