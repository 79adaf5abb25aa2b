package persist

import (
	"errors"
	"fmt"
	"math"
	"time"

	"gridis/persist/batch"
	"gridis/persist/disk"
	"gridis/persist/snapshot"
	"gridis/persist/wal"
)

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
		again = m.dirty
		if !again {
			defer close(m.Trouble().Repaired)
			m.alterTrouble(func(t *Trouble) { t.Repaired = nil })
		}
		m.mu.Unlock()
	}
	m.tenants.RefreshRoles()
	return nil
}
