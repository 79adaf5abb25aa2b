// Package wal is the log's files: numbered segments of records, of which only the last is written.
package wal

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"gridis/persist/disk"
	"gridis/persist/frame"
)

// Prefix begins the name of every segment.
const Prefix = "log-"

func segmentName(number uint64) string { return fmt.Sprintf("%s%08d", Prefix, number) }

// Segments lists the numbers of those in a directory, in order.
func Segments(dir disk.Dir) (numbers []uint64, err error) {
	names, err := dir.List()
	for _, name := range names {
		if number, err := strconv.ParseUint(strings.TrimPrefix(name, Prefix), 10, 64); err == nil && name == segmentName(number) {
			numbers = append(numbers, number)
		}
	}
	slices.Sort(numbers)
	return numbers, err
}

// IsUnused reports whether there is no log, or only a first segment with no records.
func IsUnused(dir disk.Dir) (bool, error) {
	numbers, err := Segments(dir)
	if err != nil || !slices.Equal(numbers, []uint64{1}) {
		return len(numbers) == 0, err
	}
	s, err := openSegment(dir, 1)
	if err != nil {
		return false, err
	}
	return s.size == s.start, s.Close()
}

// Tail is what Read found at the end of the log.
type Tail struct {
	Bytes     int64 // in all the segments read
	segments  int
	last      uint64 // the highest, or the one before those that were asked for
	torn      *frame.Error
	tornIn    uint64
	continued bool // the last says that another follows
}

// Read visits the records of the segments from first on. It changes nothing, and passes over
// what a crash has left of writes that were never synced. Any other fault in the log is a *Loss.
func Read(dir disk.Dir, first uint64, visit func(segment uint64, r frame.Record) error) (Tail, error) {
	tail := Tail{last: first - 1}
	numbers, err := Segments(dir)
	if err != nil {
		return tail, err
	}
	for _, number := range numbers {
		if number < first {
			continue
		}
		if number != tail.last+1 {
			return tail, Missing(dir, tail.last+1)
		}
		if err := tail.readNext(dir, visit); err != nil {
			return tail, err
		}
	}
	if tail.continued {
		return tail, Missing(dir, tail.last+1)
	}
	return tail, nil
}

func (t *Tail) readNext(dir disk.Dir, visit func(segment uint64, r frame.Record) error) error {
	t.last++
	t.segments++
	s, err := openSegment(dir, t.last)
	if errors.Is(err, frame.ErrDamaged) || errors.Is(err, frame.ErrForeign) {
		return &Loss{t.last, 0, err}
	}
	if err != nil {
		return err
	}
	defer s.Close()
	if t.torn != nil && s.size > s.start {
		// A segment is synced before the next is written, so that was no torn write.
		return &Loss{t.tornIn, t.torn.Offset, &frame.Error{Path: t.torn.Path, Offset: t.torn.Offset, Err: frame.ErrDamaged}}
	}
	end, err := s.read(func(r frame.Record) error { return visit(t.last, r) })
	t.Bytes += end
	t.continued = s.continued
	fault := &frame.Error{Path: dir.Path(segmentName(t.last)), Offset: end, Err: err}
	switch {
	case errors.Is(err, frame.ErrTorn):
		t.torn, t.tornIn = fault, t.last
	case errors.Is(err, frame.ErrDamaged):
		return &Loss{t.last, end, fault}
	case err != nil:
		return fault
	}
	return nil
}
