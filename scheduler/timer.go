package scheduler

import (
	"github.com/zeebo/xxh3"

	"gridis/scheduler/schedule"
	"gridis/store"
)

// A timer is small, because there may be millions, and never changes once it
// is in a Scheduler: a change puts a copy in its place. So it can be read with
// no lock, and a change is undone by putting the old one back.
type timer struct {
	name    string
	spec    string // encoded, and checked
	history history
	due     int64 // or schedule.Never
	runs    int64
	retry   *retry // nil unless one is to come
	paused  bool
	home    uint8

	// These are not stored.
	owed uint16 // missed runs that have been counted, and are to be made up
	hash uint32
	turn int64 // when to look at it: due, or later if it is behind, so that others get a turn
}

// A retry is a run that is to be made again, for the same due time.
type retry struct {
	at, due int64
	number  int64 // from 1
}

// next is when the timer is to run, or schedule.Never.
func (t *timer) next() int64 {
	if t.retry != nil {
		return min(t.retry.at, t.due)
	}
	return t.due
}

// retryAt is schedule.Never if the next run is no retry.
func (t *timer) retryAt() int64 {
	if t.next() == t.due {
		return schedule.Never
	}
	return t.retry.at
}

// newTimer gives the name and the spec one allocation.
func newTimer(name string, home int, spec []byte) *timer {
	text := name + string(spec)
	t := probe(text[:len(name)], home)
	t.spec, t.due = text[len(name):], schedule.Never
	return t
}

// probe is enough of a timer for byName.
func probe(name string, home int) *timer {
	return &timer{name: name, home: uint8(home), hash: uint32(xxh3.HashString(name))}
}

func byName(a, b *timer) bool {
	if a.hash != b.hash {
		return a.hash < b.hash
	}
	return a.name < b.name || a.name == b.name && a.home < b.home
}

func (t *timer) shard() store.Shards { return 1 << t.home }

func (t *timer) clone() *timer { return new(*t) }

func (t *timer) bytes() int64 {
	const overhead = 96 + 2*14 // the struct, and a place in each tree
	return int64(overhead + len(t.name) + len(t.spec) + len(t.history))
}

func (t *timer) decode() *Spec {
	spec, _ := decodeSpec(t.spec)
	return &spec
}

// resumedDue passes over the due times of a recurring timer that fell in a pause.
func (t *timer) resumedDue(spec *Spec, now int64) int64 {
	if t.paused && spec.recurs() && t.due < now {
		if series, err := spec.schedule(); err == nil {
			return series.Next(t.due, now)
		}
	}
	return t.due
}
