package wal

import (
	"errors"
	"log/slog"
	"sync"

	"gridis/persist/disk"
	"gridis/persist/frame"
)

// Log appends to the last segment. Write, Rotate and Close must not overlap each
// other. Prepare and RemoveBefore must not overlap Rotate. Sync may overlap anything.
type Log struct {
	dir           disk.Dir
	first, number uint64
	size          int64
	prepared      bool

	mu   sync.Mutex // keeps a sync from using a file that is being closed
	file disk.File  // nil until Rotate
}

// Open cuts off a torn record, and syncs what a killed process may not have. The log can be written once it has been rotated.
func Open(dir disk.Dir, tail Tail) (*Log, error) {
	l := &Log{dir: dir, first: tail.last + 1 - uint64(tail.segments), number: tail.last}
	for number := l.first; number <= l.number; number++ {
		file, err := dir.Open(segmentName(number))
		if err != nil {
			return nil, err
		}
		if number == tail.tornIn {
			slog.Warn("cutting a torn record from the end of the log", "file", tail.torn.Path, "offset", tail.torn.Offset)
			err = file.Truncate(tail.torn.Offset)
		}
		if err := errors.Join(err, file.Sync(), file.Close()); err != nil {
			return nil, err
		}
	}
	return l, nil
}

// Segment is the number of the last segment.
func (l *Log) Segment() uint64 { return l.number }

// Segments is how many there are.
func (l *Log) Segments() int { return int(l.number + 1 - l.first) }

// Size is that of the last segment.
func (l *Log) Size() int64 { return l.size }

// Write appends whole records, and with sync makes them survive a power cut. If it
// fails it takes them back, as far as it can, and only a new segment may be written.
func (l *Log) Write(records []byte, sync bool) error {
	_, err := l.file.WriteAt(records, l.size)
	if err == nil && sync {
		err = l.Sync()
	}
	if err != nil {
		_, _ = l.file.Truncate(l.size), l.Sync() // the first failure says more
		return err
	}
	l.size += int64(len(records))
	return nil
}

// Sync makes all that has been written survive a power cut.
func (l *Log) Sync() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.file == nil {
		return nil
	}
	return l.file.Sync()
}

// Prepare does the slow part of the next Rotate.
func (l *Log) Prepare() (err error) {
	if !l.prepared {
		err = disk.WriteFile(l.dir, segmentName(l.number+1), frame.Head())
		l.prepared = err == nil
	}
	return err
}

// Rotate starts a new segment. The last must have been synced, or a power cut could leave a hole.
func (l *Log) Rotate() error {
	if err := l.Prepare(); err != nil {
		return err
	}
	file, err := l.dir.Open(segmentName(l.number + 1))
	if err != nil {
		return err
	}
	l.replace(file)
	l.number, l.size, l.prepared = l.number+1, int64(frame.HeadBytes), false
	return nil
}

// Close stops writing, until the next Rotate. It does not sync.
func (l *Log) Close() { l.replace(nil) }

func (l *Log) replace(file disk.File) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.file != nil {
		_ = l.file.Close() // only Sync can tell whether the data is safe
	}
	l.file = file
}

// RemoveBefore removes the segments before first, oldest first.
func (l *Log) RemoveBefore(first uint64) error {
	numbers, err := Segments(l.dir)
	for _, number := range numbers {
		if number < first && err == nil {
			err = l.dir.Remove(segmentName(number))
		}
	}
	l.first = max(l.first, first)
	return err
}
