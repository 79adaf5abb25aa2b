package scheduler

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/tidwall/btree"

	"gridis/scheduler/schedule"
	"gridis/store"
	"gridis/store/codec"
)

// ErrNoTimer is for a name that is not a timer's.
func ErrNoTimer(name string) error { return fmt.Errorf("no such timer '%.128s'", name) }

// Info is a timer as it was at one moment.
type Info struct {
	Name string
	*Spec
	Paused, Running bool
	Runs            int64
	// Due is the next due time, or schedule.Never. For a paused timer it is what a Resume would make it.
	Due int64
	// Cursor is its place in a Scan.
	Cursor uint64

	history history
	// RetryAt is when a run that has failed is to be made again, or schedule.Never.
	RetryAt int64
}

// History lists the latest runs, newest first.
func (i *Info) History() []Run {
	runs, _ := i.history.runs(i.Name)
	return runs
}

// Failing reports whether the latest run has failed.
func (i *Info) Failing() bool {
	return i.history != "" && readRun(new(codec.Read([]byte(i.history)))).Status == Failed
}

// Upcoming lists up to count due times.
func (i *Info) Upcoming(count int) (dues []int64) {
	series, err := i.schedule()
	if err != nil {
		return nil
	}
	for due := i.Due; due != schedule.Never && len(dues) < count; due = series.Next(due, due) {
		dues = append(dues, due)
	}
	return dues
}

// Get describes a timer, or returns nil.
func (s *Scheduler) Get(tx *store.Tx, name string) *Info {
	if t := s.find(name, tx.Led()); t != nil {
		return s.info(t)
	}
	return nil
}

func (s *Scheduler) info(t *timer) *Info {
	spec := t.decode()
	return &Info{
		Name: t.name, Spec: spec, Paused: t.paused, Running: t.history.unfinished(),
		Runs: t.runs, Due: t.resumedDue(spec, s.now()), RetryAt: t.retryAt(), Cursor: uint64(t.hash), history: t.history,
	}
}

// View is all the timers at one moment. It costs nothing to take, and needs no lock to read.
type View struct {
	scheduler *Scheduler
	timers    *btree.BTreeG[*timer]
}

// View shows only what has been committed if every shard is locked.
func (s *Scheduler) View() View {
	s.mu.Lock()
	defer s.mu.Unlock()
	return View{s, s.timers.Copy()}
}

// Len is the number of timers.
func (v View) Len() int { return v.timers.Len() }

// Scan visits those of about count timers whose names match, and returns the
// next cursor. Cursors start and end at 0, and promise what SCAN's do.
func (v View) Scan(cursor uint64, count int, match func(name string) bool, visit func(*Info)) (next uint64) {
	if cursor > math.MaxUint32 {
		return 0
	}
	var last uint32
	v.timers.Ascend(&timer{hash: uint32(cursor)}, func(t *timer) bool {
		if count <= 0 && t.hash != last {
			next = uint64(t.hash)
			return false
		}
		count, last = count-1, t.hash
		if match(t.name) {
			visit(v.scheduler.info(t))
		}
		return true
	})
	return next
}

// Invoking names a timer that invokes this version of a processor by number, or
// with version 0 that invokes the processor at all. It needs every shard locked.
func (s *Scheduler) Invoking(tx *store.Tx, processor string, version int64) (name string, found bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for target := range s.processors {
		invoked, digits, _ := strings.Cut(target, "@")
		if pinned, _ := strconv.ParseInt(digits, 10, 64); invoked == processor && (version == 0 || version == pinned) {
			s.timers.Scan(func(t *timer) bool {
				if !found && tx.Led().Covers(t.shard()) && strings.Contains(t.spec, target) && t.decode().Processor == target {
					name, found = t.name, true
				}
				return !found
			})
		}
	}
	return name, found
}
