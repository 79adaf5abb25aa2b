package schedule

import (
	"math/bits"
	"time"

	"github.com/robfig/cron/v3"
)

// Cron is a cron expression in a time zone.
//
// The library's own handling of zones skips some runs, repeats others and moves
// a few to the wrong day. So it sees only wall-clock times, dressed as UTC, and
// Cron maps those to the zone, one stretch of constant offset after another.
type Cron struct {
	fields *cron.SpecSchedule
	day    dayRule // if not nil, it takes the place of the two day fields
	zone   *time.Location
}

// Next implements Schedule. The series is the same whatever the due time.
func (c *Cron) Next(_, after int64) int64 {
	const everyHour = 1<<24 - 1
	realTime := c.fields.Hour&everyHour == everyHour
	for from := after/1000 + 1; from <= Latest/1000; {
		s := c.stretchAt(from)
		earliest := from + s.offset
		if !realTime {
			// The wall clock had reached this before the stretch began. Times that
			// it then repeats are over, and those that it skipped are still to run.
			reached := s.start + s.offsetBefore
			earliest = max(earliest, reached)
			if from == s.start {
				earliest = reached
			}
		}
		wall := c.firstMatch(earliest)
		if wall == Never {
			break
		}
		if due := max(wall-s.offset, from); due < s.end {
			return orNever(due * 1000)
		}
		from = s.end
	}
	return Never
}

// Count implements Schedule.
func (c *Cron) Count(due, until int64) (n int64) {
	for ; due <= until; due = c.Next(due, due) {
		if last, more := c.restOfHour(due); last <= until {
			due, n = last, n+more
		}
		n++
	}
	return n
}

// Skip implements Schedule.
func (c *Cron) Skip(due, n int64) int64 {
	for ; n > 0; n-- {
		if last, more := c.restOfHour(due); more < n {
			due, n = last, n-more
		}
		due = c.Next(due, due)
	}
	return due
}

// restOfHour lets a long count go an hour at a time. If due is the first in an hour
// with no clock change, it returns the last and how many follow due; otherwise due and 0.
func (c *Cron) restOfHour(due int64) (last, more int64) {
	const sixty = 1<<60 - 1
	minutes, seconds := c.fields.Minute&sixty, c.fields.Second&sixty
	earliest := int64(60*bits.TrailingZeros64(minutes) + bits.TrailingZeros64(seconds))
	latest := int64(60*(bits.Len64(minutes)-1) + bits.Len64(seconds) - 1)
	second := due / 1000
	s := c.stretchAt(second)
	if (second+s.offset)%3600 != earliest || second == s.start || second+latest-earliest >= s.end {
		return due, 0
	}
	return due + (latest-earliest)*1000, int64(bits.OnesCount64(minutes)*bits.OnesCount64(seconds)) - 1
}

// firstMatch finds the first wall-clock second, from this one on, that the fields match.
func (c *Cron) firstMatch(wall int64) int64 {
	// The library looks five years ahead, and leap days on one weekday can be forty apart.
	after := time.Unix(wall-1, 0).UTC()
	for end := after.AddDate(40, 0, 0); after.Before(end); {
		switch next := c.fields.Next(after); {
		case next.IsZero():
			after = after.AddDate(4, 0, 0)
		case c.day == nil || c.day(next):
			return next.Unix()
		default:
			after = time.Date(next.Year(), next.Month(), next.Day(), 23, 59, 59, 0, time.UTC)
		}
	}
	return Never
}

// A stretch is a span of Unix seconds in which the zone's offset does not change.
type stretch struct {
	start, end           int64
	offset, offsetBefore int64
}

func (c *Cron) stretchAt(second int64) stretch {
	const day = 24 * 60 * 60
	local := time.Unix(second, 0).In(c.zone)
	start, end := local.ZoneBounds()
	_, offset := local.Zone()
	_, offsetBefore := start.Add(-time.Second).In(c.zone).Zone()
	s := stretch{start.Unix(), end.Unix(), int64(offset), int64(offsetBefore)}
	switch {
	case end.IsZero():
		s.end = Never
	case s.end <= second: // ZoneBounds can end a leap year a day early
		s.end += day
	}
	return s
}
