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

// Open checks every file, and installs the tenants and their shared definitions.
// If it finds a fault it changes nothing on disk.
func (m *Manager) Open(tenants Tenants) error {
	m.tenants = tenants
	isNew, err := IsNew(m.dir)
	if err != nil {
		return err
	}
	var c contents
	if !isNew {
		if c, err = m.install(math.MaxUint64); err != nil {
			return err
		}
	}
	if err := tenants.DefinitionsReloaded(); err != nil {
		return err
	}
	if m.log, err = wal.Open(m.reserve, c.tail, m.logger); err != nil {
		return err
	}
	m.index, m.written = c.index, c.index
	m.status = Status{SavedAt: time.Now(), SnapshotBytes: c.snapshotBytes, LogBytes: c.tail.Bytes}
	return disk.RemovePending(m.dir, snapshot.Prefix, wal.Prefix)
}

func (m *Manager) install(last uint64) (contents, error) {
	catalog, databases := batch.NewCatalog(m.tenants), m.options.Load().Databases
	c, err := read(m.dir, last, func(b []byte) error {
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
func (m *Manager) Load(fill func() error) error {
	var err error
	if m.status.SnapshotBytes == 0 {
		if err = fill(); err == nil {
			err = m.save()
		}
	} else if err = m.replay(m.index); err == nil {
		m.resume()
	}
	if err != nil {
		return err
	}
	m.resizeReserve()
	m.workers.Go(m.runWriter)
	m.workers.Go(m.runSyncer)
	m.workers.Go(m.runSaver)
	m.mu.Lock()
	m.alterTrouble(func(t *Trouble) { t.Loading = false })
	m.mu.Unlock()
	m.tenants.RefreshRoles()
	return nil
}

// resume starts logging after a load, in a new segment, if the options ask for a log.
func (m *Manager) resume() {
	counts, _ := m.countChanges(m.ctx)
	m.writing.Lock()
	defer m.writing.Unlock()
	m.mu.Lock()
	m.saves.counts = counts
	m.mu.Unlock()
	if !m.options.Load().Log {
		return
	}
	m.recording.Store(true)
	if err := m.log.Rotate(); err != nil {
		m.fail(err, nil)
		return
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.mode = logged
}

func (m *Manager) replay(last uint64) error {
	applier := batch.Applier{Stores: m.tenants, ShardFilter: batch.AllShards}
	reported := time.Now()
	c, err := read(m.dir, last, func(b []byte) error {
		m.mu.Lock()
		m.status.LoadedBytes += int64(len(b))
		status := m.status
		m.mu.Unlock()
		if time.Since(reported) > time.Second {
			reported = time.Now()
			m.logger.Info("loading", "percent", min(100*status.LoadedBytes/(status.SnapshotBytes+status.LogBytes), 99))
		}
		return errors.Join(m.ctx.Err(), applier.Apply(b))
	})
	if err == nil && c.index < last {
		err = fmt.Errorf("the log ends at record %d, but %d was acknowledged", c.index, last)
	}
	return err
}

// repair removes refused writes from memory, by wiping the data and reloading all that was acknowledged.
func (m *Manager) repair() error {
	m.logger.Warn("reloading, to drop the writes that were refused")
	m.tenants.RefreshRoles()
	for again := true; again; {
		// This waits for the transactions under way.
		batch.Wipe(m.tenants, batch.AllShards)
		m.mu.Lock()
		m.dirty, m.status.LoadedBytes = false, 0
		m.mu.Unlock()
		if _, err := m.install(m.written); err != nil {
			return err
		}
		if err := errors.Join(m.tenants.DefinitionsReloaded(), m.replay(m.written)); err != nil {
			return err
		}
		m.mu.Lock()
		if again = m.dirty; !again {
			defer close(m.Trouble().Repaired)
			m.alterTrouble(func(t *Trouble) { t.Repaired = nil })
		}
		m.mu.Unlock()
	}
	m.tenants.RefreshRoles()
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
