package wal

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"slices"
	"time"

	"gridis/persist/disk"
)

// Loss is a place in the log from which it cannot be read: a missing segment, or damage to what was synced.
type Loss struct {
	segment uint64
	offset  int64 // 0 if no record of the segment can be read
	cause   error
}

func (l *Loss) Error() string { return l.cause.Error() }

func (l *Loss) Unwrap() error { return l.cause }

// Missing is the Loss of a segment that ought to be there.
func Missing(dir disk.Dir, number uint64) *Loss {
	return &Loss{segment: number, cause: fmt.Errorf("%s is missing", dir.Path(segmentName(number)))}
}

// Accept ends the log just before the loss. The files that it gives up are kept under other names.
func (l *Loss) Accept(dir disk.Dir, logger *slog.Logger) error {
	aside := "abandoned-" + time.Now().UTC().Format("20060102-150405-")
	logger.Warn("giving up the log from a fault on", "fault", l.cause, "kept", dir.Path(aside+"*"))
	numbers, err := Segments(dir)
	if err != nil {
		return err
	}
	// The faulty segment is replaced last, so that a crash before then leaves the same Loss.
	for _, number := range slices.Backward(numbers) {
		if number > l.segment {
			name := segmentName(number)
			if err := dir.Rename(name, aside+name); err != nil {
				return err
			}
		}
	}
	name := segmentName(l.segment)
	if err := copyFile(dir, name, aside+name); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if l.offset == 0 {
		return disk.WriteFile(dir, name, head(0))
	}
	s, err := openSegment(dir, l.segment)
	if err != nil {
		return err
	}
	soundBytes := l.offset - s.start
	return publishFrom(dir, name, head(soundBytes), s, s.start, soundBytes)
}

func copyFile(dir disk.Dir, from, to string) error {
	file, err := dir.Open(from)
	if err != nil {
		return err
	}
	size, err := file.Seek(0, io.SeekEnd)
	if err != nil {
		return errors.Join(err, file.Close())
	}
	return publishFrom(dir, to, nil, file, 0, size)
}

// publishFrom makes a file of a head and a part of source. It closes source first, since the file may replace it.
func publishFrom(dir disk.Dir, name string, head []byte, source disk.File, offset, size int64) error {
	pending, err := disk.NewPendingFile(dir, name)
	if err != nil {
		return errors.Join(err, source.Close())
	}
	defer pending.Discard()
	_, err = io.Copy(pending, io.MultiReader(bytes.NewReader(head), io.NewSectionReader(source, offset, size)))
	if err := errors.Join(err, source.Close()); err != nil {
		return err
	}
	return pending.Publish()
}
