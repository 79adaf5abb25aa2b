package simulation

import (
	"errors"
	"fmt"
	"math"
	"syscall"
	"time"

	"gridis/persist/disk/disktest"
)

var diskFaults = []fault{fillDisks, failDisk, hangDisk}

// fillDisks leaves little or no room on one disk, or on all.
func fillDisks(e *episode) func() {
	victims, room := e.victims[:pick(e.luck, 1, 1, len(e.victims))], pick[int64](e.luck, 0, 100, 10_000)
	return e.lasting(fmt.Sprintf("the disks of %v have room for %d bytes", victims, room), func() func() {
		return onEach(victims, func(m *machine) func() {
			m.setFree(room)
			return func() { m.setFree(math.MaxInt64 / 2) }
		})
	})
}

func (m *machine) setFree(bytes int64) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.disk.SetFree(bytes)
}

func isFull(err error) bool { return errors.Is(err, syscall.ENOSPC) }

// failDisk fails one kind of call. The member may stop, and then its machine reboots.
func failDisk(e *episode) func() {
	m, op := e.victims[0], pick(e.luck, disktest.Write, disktest.Sync, disktest.Sync, disktest.Create, disktest.Rename, disktest.Remove, disktest.SyncDir)
	compacts := e.luck.IntN(2) == 0
	return e.lasting(fmt.Sprintf("the disk of %v fails each %s", m, op), func() func() {
		cure := m.setTripwire(func(next disktest.Op) error { return map[disktest.Op]error{op: syscall.EIO}[next] })
		if compacts {
			m.compact()
		}
		return cure
	})
}

// hangDisk sometimes lasts for longer than a member waits for its disk.
func hangDisk(e *episode) func() {
	m := e.victims[0]
	e.length += pick(e.luck, 0, 4*time.Second)
	return e.lasting(fmt.Sprintf("the disk of %v hangs", m), m.stallDisk)
}

func (m *machine) stallDisk() (cure func()) {
	m.stalls.Add(1)
	return func() { m.stalls.Add(-1) }
}
