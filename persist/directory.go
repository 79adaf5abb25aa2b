package persist

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"slices"
	"strings"

	"gridis/persist/disk"
	"gridis/persist/frame"
	"gridis/persist/snapshot"
	"gridis/persist/wal"
)

// contents is what reading a directory found.
type contents struct {
	snapshotBytes int64
	tail          wal.Tail
	index         uint64
}

// IsNew reports whether a directory holds no data of ours.
func IsNew(dir disk.Dir) (bool, error) {
	names, err := dir.List()
	if err != nil || slices.Contains(names, snapshot.Prefix) {
		return false, err
	}
	// A first start that crashed before its snapshot was published leaves only an empty log.
	return wal.IsUnused(dir)
}

// read visits the snapshot's batches, and then the log's up to index last.
func read(dir disk.Dir, last uint64, visit func(batch []byte) error) (c contents, err error) {
	mark, size, err := snapshot.Read(dir, snapshot.Prefix, visit)
	if err != nil {
		return c, err
	}
	c.snapshotBytes, c.index = size, mark.Index
	c.tail, err = wal.Read(dir, mark.Segment, func(_ uint64, r frame.Record) error {
		switch {
		case r.Kind != frame.Changes || r.Group != 0:
			return errors.New("this is a cluster's record")
		case r.Index <= mark.Index || r.Index > last:
			return nil
		case r.Index != c.index+1:
			return fmt.Errorf("%w: record %d follows record %d", frame.ErrDamaged, r.Index, c.index)
		}
		c.index++
		return visit(r.Data)
	})
	if err == nil && c.tail.Bytes == 0 {
		err = wal.Missing(dir, mark.Segment)
	}
	if _, lost := errors.AsType[*wal.Loss](err); lost {
		err = fmt.Errorf("%w. To go on without the log from there, as when restoring a copy of the snapshot, start once with --accept-log-loss", err)
	}
	return c, err
}

// AcceptLogLoss ends a single node's log before its first fault, so that the directory can be opened.
// It fails if there is no fault, so that nobody leaves it in force and loses data unawares.
func AcceptLogLoss(dir disk.Dir, logger *slog.Logger) error {
	isNew, err := IsNew(dir)
	if err != nil {
		return err
	}
	if isNew {
		return fmt.Errorf("--accept-log-loss: %s has no snapshot. For a member of a cluster it goes with --cluster-recover", dir.Path(""))
	}
	_, err = read(dir, math.MaxUint64, func([]byte) error { return nil })
	if loss, lost := errors.AsType[*wal.Loss](err); lost {
		return loss.Accept(dir, logger)
	}
	return cmp.Or(err, fmt.Errorf("--accept-log-loss is for one start, and the log in %s is whole: start without it", dir.Path("")))
}

// Visit gives visit every batch that a single node has stored, in order. It changes nothing.
func Visit(dir disk.Dir, visit func(batch []byte) error) error {
	_, err := read(dir, math.MaxUint64, visit)
	return err
}

// Remove deletes all that a single node has stored.
func Remove(dir disk.Dir) error {
	names, err := dir.List()
	for _, name := range names {
		if name == snapshot.Prefix || name == disk.ReserveName || strings.HasPrefix(name, wal.Prefix) {
			err = errors.Join(err, dir.Remove(name))
		}
	}
	return err
}
