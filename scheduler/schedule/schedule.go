// Package schedule says when things are due. Times are Unix milliseconds.
package schedule

import "math"

const (
	// Never is the due time of a schedule that has no more.
	Never int64 = math.MaxInt64
	// Latest is the end of the year 9999, after which nothing is due.
	Latest int64 = 253402300799999
)

// Schedule is a series of due times, any one of which gives the rest.
type Schedule interface {
	// Next is the first due time later than after, in the series that due is part of. It needs after >= due.
	Next(due, after int64) int64
	// Count is the number of due times from due to until, both included. It needs until >= due.
	Count(due, until int64) int64
	// Skip is the due time that comes n after due. It needs there to be one.
	Skip(due, n int64) int64
}

// Once is a schedule of one due time.
type Once struct{}

// Next implements Schedule.
func (Once) Next(_, _ int64) int64 { return Never }

// Count implements Schedule.
func (Once) Count(_, _ int64) int64 { return 1 }

// Skip implements Schedule.
func (Once) Skip(due, _ int64) int64 { return due }

// Every is an interval, which counts from the due time and so does not drift.
type Every int64

// Next implements Schedule.
func (e Every) Next(due, after int64) int64 { return orNever(e.Skip(due, e.Count(due, after))) }

// Count implements Schedule.
func (e Every) Count(due, until int64) int64 { return (until-due)/int64(e) + 1 }

// Skip implements Schedule.
func (e Every) Skip(due, n int64) int64 { return due + n*int64(e) }

func orNever(due int64) int64 {
	if due > Latest {
		return Never
	}
	return due
}
