package scheduler

import (
	"context"
	"errors"
	"fmt"

	"gridis/pubsub/event"
	"gridis/scheduler/schedule"
	"gridis/store"
)

// Runner runs timers' commands as a client would. One goroutine uses it at a time.
type Runner interface {
	// Prepare makes action, which may be empty, the one that Run runs. If the command is atomic, Run must
	// be called within Locked on these shards. If not, it makes transactions of its own.
	Prepare(action *Action) (shards store.Shards, atomic bool, err error)
	// Locked runs work, which must Commit what it changes. If the command needs several partitions, work may be undone and run again.
	// Like Prepare, it fails only while the tenant is busy or paused, or a partition is out of reach.
	Locked(shards store.Shards, work func(*store.Tx)) error
	// Latched is Locked for work that stores nothing, and so needs no partition.
	Latched(shards store.Shards, work func(*store.Tx)) error
	// Hold keeps a timer's home from being handed to another server until release. It fails if that has begun.
	Hold(home store.Shards) (release func(), err error)
	// Commit ends the transaction, and keeps its locks.
	Commit()
	// Sync waits for the latest commit to succeed.
	Sync() error
	// Run returns the command's reply as JSON, or with nil, that it was longer than maxBytes.
	Run(run *Run, maxBytes int) ([]byte, error)
	Close()
}

// NewRunner returns a Runner, which gives up long work once ctx ends.
type NewRunner func(ctx context.Context) Runner

var errInterrupted = errors.New("ERR the server stopped during this run")

// takeTurn does what t is queued for, unless it has been changed meanwhile.
func (s *Scheduler) takeTurn(t *timer, now, since int64) error {
	if s.runner == nil {
		s.runner = s.Env.NewRunner(s.ctx)
	}
	j, err := s.newJob(s.runner, t)
	if err != nil {
		return err
	}
	step := t.plan(j.spec, now, since, s.options.Load())
	if !j.atomic {
		s.slots <- struct{}{}
	}
	err = j.transact(func(tx *store.Tx) {
		switch {
		case !s.claim(tx, t, true):
		case t.history.unfinished():
			j.run = s.info(t).History()[0]
			j.finish(tx, nil, errInterrupted)
		case step.run != schedule.Never && j.hold(t) != nil:
			j.postpone(tx, t)
		default:
			j.advance(tx, t, step, now)
		}
	})
	if err != nil && j.stepAside(t) {
		err = nil
	}
	if j.underWay() {
		s.runner = nil // the job takes it along
		s.workers.Go(func() {
			defer j.runner.Close()
			j.complete()
			j.letGo()
			<-s.slots
		})
	} else if !j.atomic {
		<-s.slots
	}
	return err
}

// stepAside keeps a timer whose command needs a partition that is down from holding up the others.
func (j *job) stepAside(t *timer) (done bool) {
	_ = j.runner.Latched(t.shard(), func(tx *store.Tx) { // if the tenant is busy or paused, all must wait
		done = j.claim(tx, t, true)
		if done {
			j.postpone(tx, t)
		}
	})
	return done
}

// postpone gives up a claim, and lets other timers go first. Nothing that is stored changes.
func (j *job) postpone(tx *store.Tx, old *timer) {
	t := old.clone()
	t.turn = j.now() + retryDelay.Milliseconds()
	j.replace(tx, old, t)
	j.runner.Commit()
	j.release(t.name)
}

func (j *job) advance(tx *store.Tx, old *timer, step step, now int64) {
	t := old.clone()
	if step.run != schedule.Never || step.missed > 0 {
		t.retry = nil // a due time that has come takes the place of an earlier one's retries
	}
	t.due, t.owed = step.next, step.owed
	t.turn = max(t.next(), now)
	if step.missed > 0 {
		first := Run{Timer: t.name, Number: t.runs + 1, Due: old.due}
		j.announce(tx, "missed", j.spec, &first, event.JSON(nil).Member("count").Int(step.missed))
	}
	switch {
	case step.run != schedule.Never:
		j.fault, j.retries = step.fault, j.spec.Retries-step.retry
		j.begin(tx, old, t, step.run)
		return
	case t.next() == schedule.Never:
		j.remove(tx, old)
	default:
		j.save(tx, old, t)
	}
	j.runner.Commit()
	j.release(t.name)
}

// RunNow makes one extra run if allow returns nil, and waits for it. The caller must hold no shard.
func (s *Scheduler) RunNow(name string, due int64, allow func(*Info) error) (Run, error) {
	runner := s.Env.NewRunner(s.ctx)
	defer runner.Close()
	for {
		seen := s.find(name, s.store.Led())
		if seen == nil {
			return Run{}, ErrNoTimer(name)
		}
		if err := allow(s.info(seen)); err != nil {
			return Run{}, err
		}
		j, err := s.newJob(runner, seen)
		if err != nil {
			return Run{}, err
		}
		if err := j.hold(seen); err != nil {
			return Run{}, err
		}
		overlaps := false
		err = j.transact(func(tx *store.Tx) {
			t := s.find(name, tx.Led())
			if t == nil || t.spec != seen.spec {
				return
			}
			overlaps = t.history.unfinished() || !s.claim(tx, t, false)
			if !overlaps {
				j.begin(tx, t, t.clone(), due)
			}
		})
		if j.underWay() {
			j.complete()
		}
		j.letGo()
		switch {
		case err != nil:
			return Run{}, err
		case overlaps:
			return Run{}, fmt.Errorf("timer '%.128s' is running, and its runs never overlap", name)
		case j.run.Number > 0:
			return j.run, runner.Sync()
		}
	}
}
