package command

import (
	"fmt"
	"math"
	"time"

	"gridis/resp"
)

// TimeUnit is a way of giving a deadline.
type TimeUnit uint8

// The units, in the order of their options: EX, PX, EXAT and PXAT.
const (
	NoTime TimeUnit = iota
	Seconds
	Milliseconds
	UnixSeconds
	UnixMilliseconds
)

// AcceptTimeUnit takes EX, PX, EXAT or PXAT, and otherwise returns NoTime.
func (o *Options) AcceptTimeUnit() TimeUnit {
	for i, word := range [...]string{"EX", "PX", "EXAT", "PXAT"} {
		if o.Accept(word) {
			return Seconds + TimeUnit(i)
		}
	}
	return NoTime
}

// Deadline turns n units into Unix milliseconds, which may be in the past.
func (c *Call) Deadline(n int64, unit TimeUnit) (int64, error) {
	if unit == Seconds || unit == UnixSeconds {
		if n > math.MaxInt64/1000 || n < math.MinInt64/1000 {
			return 0, c.ErrExpireTime()
		}
		n *= 1000
	}
	if unit == UnixSeconds || unit == UnixMilliseconds {
		return n, nil
	}
	if n > math.MaxInt64-c.Tx.Now() {
		return 0, c.ErrExpireTime()
	}
	return c.Tx.Now() + n, nil
}

// PositiveDeadline parses the time of an option such as EX. NoTime gives 0.
func (c *Call) PositiveDeadline(arg []byte, unit TimeUnit) (int64, error) {
	if unit == NoTime {
		return 0, nil
	}
	n, err := Int(arg)
	if err != nil {
		return 0, err
	}
	if n <= 0 {
		return 0, c.ErrExpireTime()
	}
	return c.Deadline(n, unit)
}

// InUnit is the reverse of Deadline, with seconds rounded to the nearest.
func (c *Call) InUnit(deadline int64, unit TimeUnit) int64 {
	if unit == Seconds || unit == Milliseconds {
		deadline = max(deadline-c.Tx.Now(), 0)
	}
	if unit == Seconds || unit == UnixSeconds {
		return deadline/1000 + deadline%1000/500
	}
	return deadline
}

// ErrExpireTime refuses a time that cannot be a deadline.
func (c *Call) ErrExpireTime() error {
	return fmt.Errorf("invalid expire time in '%s' command", c.Spec.id)
}

// Timeout parses how long to block, in Seconds, which may be fractional, or in Milliseconds. Zero is for ever.
func (c *Call) Timeout(arg []byte, unit TimeUnit) (time.Duration, error) {
	var milliseconds float64
	if unit == Seconds {
		seconds, ok := resp.ParseFloat(arg)
		if !ok {
			return 0, resp.Error("ERR timeout is not a float or out of range")
		}
		milliseconds = math.Ceil(seconds * 1000)
	} else {
		n, ok := resp.ParseInt(arg)
		if !ok {
			return 0, resp.Error("ERR timeout is not an integer or out of range")
		}
		milliseconds = float64(n)
	}
	switch {
	case milliseconds < 0:
		return 0, resp.Error("ERR timeout is negative")
	case milliseconds >= float64(math.MaxInt64-c.Tx.Now()):
		return 0, resp.Error("ERR timeout is out of range")
	case milliseconds >= float64(math.MaxInt64/time.Millisecond):
		return 0, nil
	}
	return time.Duration(milliseconds) * time.Millisecond, nil
}

// Patience is a Timeout that lasts over several waits.
type Patience struct{ until time.Time }

// NewPatience starts the clock.
func NewPatience(timeout time.Duration) (p Patience) {
	if timeout > 0 {
		p.until = time.Now().Add(timeout)
	}
	return p
}

// Left returns the Timeout of the next wait, or reports false if the time is up.
func (p Patience) Left() (time.Duration, bool) {
	if p.until.IsZero() {
		return 0, true
	}
	left := time.Until(p.until)
	return left, left > 0
}
