package scheduler

import (
	"math"

	"gridis/scheduler/schedule"
)

// A step is what a timer does with one turn.
type step struct {
	missed int64 // due times that get no run of their own
	run    int64 // the due time to run, or schedule.Never
	next   int64
	owed   uint16
	retry  int64 // the run's number among its due time's retries
	fault  error // the run fails with this, in place of its command
}

// plan applies the timer's policy to the due times up to now. Each is missed
// but the latest. To Skip, so is that if it is too late, or from before since.
//
// It may count a long way, so it runs under no lock.
func (t *timer) plan(spec *Spec, now, since int64, options *Options) step {
	if r := t.retry; r != nil && r.at <= now && t.due > now {
		return step{run: r.due, next: t.due, retry: r.number}
	}
	if t.due > now { // the clock has stepped back
		return step{run: schedule.Never, next: t.due}
	}
	series, err := spec.schedule()
	if err != nil {
		return step{run: t.due, next: schedule.Never, fault: err}
	}
	if t.owed > 0 {
		return step{run: t.due, next: series.Next(t.due, t.due), owed: t.owed - 1}
	}
	count := series.Count(t.due, now)
	kept := int64(1)
	if spec.Missed == RunAll {
		kept = min(count, int64(options.MaxCatchUp))
	}
	run := series.Skip(t.due, count-kept)
	s := step{missed: count - kept, run: run, next: series.Next(run, run), owed: uint16(min(kept-1, math.MaxUint16))}

	expected := run
	if !spec.recurs() {
		expected = t.turn // it is not late for having been set, or resumed, after its time
	}
	if spec.Missed == Skip && (count > 1 || expected < since || now-expected > int64(options.GraceMillis)) {
		s.missed, s.run = count, schedule.Never
	}
	return s
}
