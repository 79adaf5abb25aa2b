package wal

import (
	"errors"
	"log/slog"
	"sync"
	"sync/atomic"

	"gridis/persist/disk"
)

// Log appends to the last segment. Write, Rotate and Close must not overlap each
// other. Prepare and RemoveBefore must not overlap Rotate. Sync may overlap anything.
type Log struct {
	dir           disk.Dir
	first, number uint64
	size          atomic.Int64
	prepared      bool

	mu   sync.Mutex // orders syncs, and keeps them from using a file that is being closed
	last *segment   // nil in a new log, and after Close
}

// Open cuts off what was torn, and syncs what a killed process may not have. The log can be written once it has been rotated.
func Open(dir disk.Dir, tail Tail, logger *slog.Logger) (*Log, error) {
	l := &Log{dir: dir, first: tail.last + 1 - uint64(tail.segments), number: tail.last}
	for number := l.first; number <= l.number; number++ {
		if err := l.reopen(number, tail, logger); err != nil {
			l.Close()
			return nil, err
		}
	}
	return l, nil
}

func (l *Log) reopen(number uint64, tail Tail, logger *slog.Logger) error {
	s, err := openSegment(l.dir, number)
	if err != nil {
		return err
	}
	l.replace(s)
	if number == tail.tornIn {
		logger.Warn("cutting writes that were never synced from the end of the log", "file", tail.torn.Path, "offset", tail.torn.Offset)
		if err := s.Truncate(tail.torn.Offset); err != nil {
			return err
		}
		l.size.Store(tail.torn.Offset)
	}
	if err := l.Sync(); err != nil || number == l.number {
		return err
	}
	return l.markContinued()
}

// Segment is the number of the last segment.
func (l *Log) Segment() uint64 { return l.number }

// Segments is how many there are.
func (l *Log) Segments() int { return int(l.number + 1 - l.first) }

// Write appends whole records, and with sync makes them survive a power cut. If it
// fails it takes them back, as far as it can, and only a new segment may be written.
func (l *Log) Write(records []byte, sync bool) error {
	start := l.size.Load()
	end := start + int64(len(records))
	_, err := l.last.WriteAt(records, start)
	if err == nil && sync {
		err = l.syncThrough(end)
	}
	if err != nil {
		_, _ = l.last.Truncate(start), l.Sync() // the write's error is the one to report
		return err
	}
	l.size.Store(end)
	return nil
}

// Sync makes all that has been written survive a power cut.
func (l *Log) Sync() error { return l.syncThrough(0) }

// syncThrough also vouches for the bytes before end, which Write has yet to count.
func (l *Log) syncThrough(end int64) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.last == nil {
		return nil
	}
	return l.last.sync(max(end, l.size.Load()))
}

// Prepare does the slow part of the next Rotate.
func (l *Log) Prepare() (err error) {
	if !l.prepared {
		err = disk.WriteFile(l.dir, segmentName(l.number+1), head(0))
		l.prepared = err == nil
	}
	return err
}

// Rotate syncs the last segment, or a power cut could leave a hole, and starts a new one. If it fails, so has the last.
func (l *Log) Rotate() error {
	// A segment of version 1 cannot say that another follows, so an empty one comes between to say it.
	if l.last != nil && !l.last.hasProgress {
		if err := l.advance(); err != nil {
			return err
		}
	}
	return l.advance()
}

func (l *Log) advance() error {
	if err := l.Prepare(); err != nil {
		return err
	}
	if err := l.markContinued(); err != nil {
		return err
	}
	next, err := openSegment(l.dir, l.number+1)
	if err != nil {
		return err
	}
	l.replace(next)
	l.number, l.prepared = l.number+1, false
	return nil
}

// markContinued syncs the last segment, with word that the next one exists. A load can then tell if that is lost.
func (l *Log) markContinued() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	s := l.last
	if s == nil {
		return nil // a snapshot has replaced the closed segment, and names the next
	}
	if s.continued && s.syncedBytes == l.size.Load() {
		return nil
	}
	if err := s.note(progress{s.syncedBytes, true}); err != nil {
		return err
	}
	return s.sync(l.size.Load())
}

// Close stops writing, until the next Rotate. It does not sync.
func (l *Log) Close() { l.replace(nil) }

func (l *Log) replace(s *segment) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.last != nil {
		_ = l.last.Close() // only Sync can tell whether the data is safe
	}
	l.last = s
	if s != nil {
		l.size.Store(s.size)
	}
}

// RemoveBefore removes the segments before first, oldest first. It syncs each removal, or a power cut could leave a gap.
func (l *Log) RemoveBefore(first uint64) error {
	l.first = max(l.first, first)
	numbers, err := Segments(l.dir)
	for _, number := range numbers {
		if number < first && err == nil {
			err = errors.Join(l.dir.Remove(segmentName(number)), l.dir.Sync())
		}
	}
	return err
}
