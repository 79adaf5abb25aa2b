// Package wal is the log's files: numbered segments of records, of which only the last is written.
package wal

import (
	"errors"
	"fmt"
	"io"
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
	file, err := dir.Open(segmentName(1))
	if err != nil {
		return false, err
	}
	defer file.Close()
	size, err := file.Seek(0, io.SeekEnd)
	return size == int64(frame.HeadBytes), err
}

// ErrMissing names a segment that ought to be there.
func ErrMissing(dir disk.Dir, number uint64) error {
	return fmt.Errorf("%s is missing", dir.Path(segmentName(number)))
}

// Tail is what Read found at the end of the log.
type Tail struct {
	Bytes    int64 // in all the segments read
	segments int
	last     uint64 // the highest, or the one before those that were asked for
	torn     *frame.Error
	tornIn   uint64
}

// Read visits the records of the segments from first on. It changes nothing,
// and passes over a torn last record.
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
		if tail.last++; number != tail.last {
			return tail, ErrMissing(dir, tail.last)
		}
		tail.segments++
		end, err := frame.ReadFile(dir, segmentName(number), func(r frame.Record) error {
			if tail.torn != nil {
				return tail.torn
			}
			return visit(number, r)
		})
		switch tail.Bytes += end; {
		case tail.torn != nil && err != nil:
			return tail, &frame.Error{Path: tail.torn.Path, Offset: tail.torn.Offset, Err: frame.ErrDamaged}
		case errors.Is(err, frame.ErrTorn):
			tail.torn, _ = errors.AsType[*frame.Error](err)
			tail.tornIn = number
		case err != nil:
			return tail, err
		}
	}
	return tail, nil
}
