package persist

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"slices"
	"strings"
	"time"

	"gridis/persist/batch"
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
	// A first start that was cut short leaves the log that its snapshot was to name.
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
func AcceptLogLoss(dir disk.Dir) error {
	isNew, err := IsNew(dir)
	if err != nil {
		return err
	}
	if isNew {
		return fmt.Errorf("--accept-log-loss: %s has no snapshot. For a member of a cluster it goes with --cluster-recover", dir.Path(""))
	}
	_, err = read(dir, math.MaxUint64, func([]byte) error { return nil })
	if loss, lost := errors.AsType[*wal.Loss](err); lost {
		return loss.Accept(dir)
	}
	return cmp.Or(err, fmt.Errorf("--accept-log-loss is for one start, and the log in %s is whole: start without it", dir.Path("")))
}

// Open checks every file, and installs the tenants and their shared definitions.
// If it finds a fault it changes nothing on disk.
func (k *Keeper) Open(tenants Tenants) error {
	k.tenants = tenants
	isNew, err := IsNew(k.dir)
	if err != nil {
		return err
	}
	var c contents
	if !isNew {
		if c, err = k.install(math.MaxUint64); err != nil {
			return err
		}
	}
	if err := tenants.Reinstalled(); err != nil {
		return err
	}
	if k.log, err = wal.Open(k.reserve, c.tail); err != nil {
		return err
	}
	k.index, k.written = c.index, c.index
	k.status = Status{SavedAt: time.Now(), SnapshotBytes: c.snapshotBytes, LogBytes: c.tail.Bytes}
	return disk.RemoveDrafts(k.dir, snapshot.Prefix, wal.Prefix)
}

func (k *Keeper) install(last uint64) (contents, error) {
	catalog, databases := batch.NewCatalog(k.tenants), k.options.Load().Databases
	c, err := read(k.dir, last, func(b []byte) error {
		highest, err := catalog.Note(b)
		if highest >= databases {
			return fmt.Errorf("database %d is in use: start with --databases %d or more", highest, highest+1)
		}
		return err
	})
	if err != nil {
		return c, err
	}
	return c, catalog.Install()
}

// Load reads the keys, and then lets the tenants be used. In a new directory it
// calls fill instead, which may write to them as a replay does.
func (k *Keeper) Load(fill func() error) error {
	var err error
	if k.status.SnapshotBytes == 0 {
		if err = fill(); err == nil {
			err = k.save()
		}
	} else if err = k.replay(k.index); err == nil {
		k.resume()
	}
	if err != nil {
		return err
	}
	k.keepRoom()
	k.workers.Go(k.runWriter)
	k.workers.Go(k.runSyncer)
	k.workers.Go(k.runSaver)
	k.mu.Lock()
	k.alterTrouble(func(t *Trouble) { t.Loading = false })
	k.mu.Unlock()
	k.tenants.Reconsider()
	return nil
}

// resume goes on with the log where the disk and memory agree.
func (k *Keeper) resume() {
	counts, _ := k.countChanges(k.ctx)
	k.writing.Lock()
	defer k.writing.Unlock()
	k.mu.Lock()
	k.saves.counts = counts
	k.mu.Unlock()
	if !k.options.Load().Log {
		return
	}
	k.recording.Store(true)
	if err := k.log.Rotate(); err != nil {
		k.fail(err, nil)
		return
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	k.mode = logged
}

func (k *Keeper) replay(last uint64) error {
	applier := batch.Applier{Stores: k.tenants, Part: batch.Whole}
	reported := time.Now()
	c, err := read(k.dir, last, func(b []byte) error {
		k.mu.Lock()
		k.status.LoadedBytes += int64(len(b))
		status := k.status
		k.mu.Unlock()
		if time.Since(reported) > time.Second {
			reported = time.Now()
			slog.Info("loading", "percent", min(100*status.LoadedBytes/(status.SnapshotBytes+status.LogBytes), 99))
		}
		return errors.Join(k.ctx.Err(), applier.Apply(b))
	})
	if err == nil && c.index < last {
		err = fmt.Errorf("the log ends at record %d, but %d was acknowledged", c.index, last)
	}
	return err
}

// repair takes refused writes out of memory, by reading all that was acknowledged again.
func (k *Keeper) repair() error {
	slog.Warn("reloading, to drop the writes that were refused")
	k.tenants.Reconsider()
	for again := true; again; {
		// This waits for the transactions under way.
		batch.Wipe(k.tenants, batch.Whole)
		k.mu.Lock()
		k.tainted, k.status.LoadedBytes = false, 0
		k.mu.Unlock()
		if _, err := k.install(k.written); err != nil {
			return err
		}
		if err := errors.Join(k.tenants.Reinstalled(), k.replay(k.written)); err != nil {
			return err
		}
		k.mu.Lock()
		if again = k.tainted; !again {
			defer close(k.Trouble().Repaired)
			k.alterTrouble(func(t *Trouble) { t.Repaired = nil })
		}
		k.mu.Unlock()
	}
	k.tenants.Reconsider()
	return nil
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
