package near

import (
	"sync/atomic"
	"time"

	"gridis/internal/skew"
)

// An Instant is a reading of a Clock: the time since that was made.
type Instant time.Duration

// Add returns a later instant.
func (i Instant) Add(d time.Duration) Instant { return i + Instant(d) }

// Sub returns the time since an earlier instant.
func (i Instant) Sub(earlier Instant) time.Duration { return time.Duration(i - earlier) }

// Clock measures leases. It is Go's monotonic clock plus the time for which the machine has been
// suspended, which that leaves out: a lease would otherwise outlast a suspend in which the leader went on writing.
type Clock struct {
	own       *skew.Clock
	began     time.Time
	suspended func() time.Duration // the system's total
	before    time.Duration        // that total when the clock was made

	asleep atomic.Int64 // nanoseconds of suspend since began
	lead   atomic.Int64 // the wall clock's lead over the monotonic one, when asleep was last read
}

// NewClock returns a clock that reads 0 now, and runs at the rate of own.
func NewClock(own *skew.Clock) *Clock {
	return &Clock{own: own, began: own.Steady(time.Now()), suspended: suspended, before: suspended()}
}

// Timer is what one of Go's timers must be set to, for it to fire no earlier than d from now.
func (c *Clock) Timer(d time.Duration) time.Duration { return c.own.Timer(d) }

// Now reads the clock.
func (c *Clock) Now() Instant { return c.At(time.Now()) }

// At converts a recent result of time.Now.
func (c *Clock) At(now time.Time) Instant {
	now = c.own.Steady(now)
	return c.at(now.Sub(c.began), time.Duration(now.UnixNano()-c.began.UnixNano()))
}

// at spares each hit in the cache a system call. The wall clock runs on during a suspend, so the system
// is asked only when that has moved against the monotonic clock. Its answer tells a suspend from a change of the date.
func (c *Clock) at(monotonic, wall time.Duration) Instant {
	if lead := wall - monotonic; (lead - time.Duration(c.lead.Load())).Abs() > time.Millisecond {
		c.raise(c.suspended() - c.before)
		c.lead.Store(int64(lead))
	}
	return Instant(monotonic).Add(time.Duration(c.asleep.Load()))
}

func (c *Clock) raise(asleep time.Duration) {
	for old := c.asleep.Load(); old < int64(asleep) && !c.asleep.CompareAndSwap(old, int64(asleep)); {
		old = c.asleep.Load()
	}
}

// Skip moves the clock on as a suspend does, for tests.
func (c *Clock) Skip(d time.Duration) { c.asleep.Add(int64(d)) }
