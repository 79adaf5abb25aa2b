// Package skew gives a server clocks of its own, so that those of several servers in one process can disagree.
package skew

import (
	"sync/atomic"
	"time"
)

// Clock is how far a server's clocks are from Go's. The nil Clock is Go's own, and costs nothing.
type Clock struct {
	began time.Time
	rate  float64
	steps atomic.Int64 // nanoseconds
}

// New returns a clock that is right now, and from now on runs at rate times the speed of Go's.
func New(rate float64) *Clock { return &Clock{began: time.Now(), rate: rate} }

// Step moves the date, as an operator or NTP does. Steady does not follow.
func (c *Clock) Step(by time.Duration) { c.steps.Add(int64(by)) }

// Now is the date.
func (c *Clock) Now() time.Time { return c.Wall(time.Now()) }

// Wall converts a recent result of time.Now to the date.
func (c *Clock) Wall(now time.Time) time.Time {
	if c == nil {
		return now
	}
	return c.drift(now, time.Duration(c.steps.Load()))
}

// Steady converts a result of time.Now to a reading that measures lengths of time.
func (c *Clock) Steady(now time.Time) time.Time {
	if c == nil {
		return now
	}
	return c.drift(now, 0)
}

func (c *Clock) drift(now time.Time, step time.Duration) time.Time {
	return c.began.Add(time.Duration(float64(now.Sub(c.began))*c.rate) + step)
}

// Timer is what one of Go's timers must be set to, for it to fire after d by this clock.
func (c *Clock) Timer(d time.Duration) time.Duration {
	if c == nil {
		return d
	}
	return time.Duration(float64(d) / c.rate)
}
