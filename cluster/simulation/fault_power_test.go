package simulation

import (
	"fmt"
	"strconv"
	"sync/atomic"
	"time"

	"gridis/internal/notify"
	"gridis/persist/disk/disktest"
)

var powerFaults = []fault{crashOne, crashOne, cutAllPower, cutPowerAtAChange, restart}

// crashOne kills a process, or cuts its machine's power.
func crashOne(e *episode) func() {
	m, losesPower := e.victims[0], e.luck.IntN(3) > 0
	return e.lasting(fmt.Sprintf("%v crashes (power cut: %t)", m, losesPower), func() func() {
		cure := m.crash(losesPower)
		if e.alone {
			e.expectFailover(e.victims[1])
		}
		return cure
	})
}

// expectFailover checks that the others serve every partition again, while one member is still away.
// The limit allows for a few split votes among 33 groups, each of which costs one more time-out.
func (e *episode) expectFailover(through *machine) {
	const limit = 10 * time.Second
	began := time.Now()
	for _, load := range e.loads {
		c := load.ClientOf(through.addresses().Main)
		for !c.Do("DBSIZE").OK() || !c.Do("SET", "failover", strconv.Itoa(through.number)).OK() {
			if time.Since(began) > limit {
				e.errorf("tenant %s is not served %v after one member failed", load.Tenant, limit)
				break
			}
		}
		c.Close()
	}
}

func cutAllPower(e *episode) func() {
	e.length /= 4
	return e.lasting("all machines lose power", func() func() {
		return onEach(e.allMachines(), func(m *machine) func() { return m.crash(true) })
	})
}

// cutPowerAtAChange strikes just before a chosen call to the disk, since a time would seldom fall within a snapshot or a
// compaction. It asks for one, and the call may also be one of the start that follows an earlier crash.
func cutPowerAtAChange(e *episode) func() {
	m, op := e.victims[0], pick(e.luck, disktest.Sync, disktest.Create, disktest.Rename, disktest.Remove, disktest.SyncDir)
	var left atomic.Int32
	left.Store(1 + e.luck.Int32N(12))
	return e.lasting(fmt.Sprintf("%v is to lose power at its disk's %s number %d", m, op, left.Load()), func() func() {
		cure := m.setTripwire(func(next disktest.Op) error {
			if next == op && left.Add(-1) == 0 {
				e.note("%v loses power", m)
				m.crash(true)()
			}
			return nil
		})
		m.compact()
		return cure
	})
}

func (m *machine) setTripwire(trip func(disktest.Op) error) (cure func()) {
	m.tripwire.Store(&trip)
	return func() { m.tripwire.CompareAndSwap(&trip, nil) }
}

// compact has the member start a compaction, as BGSAVE does.
func (m *machine) compact() {
	if p := m.serving(); p != nil {
		p.node.Save()
	}
}

// restart stops a member as an operator does, which by itself fails no request on another.
func restart(e *episode) func() {
	m := e.victims[0]
	return func() {
		p := m.serving()
		if p == nil {
			return
		}
		e.note("%v is restarted", m)
		for _, load := range e.loads {
			if e.alone {
				defer load.Demand("while another member restarts", m.addresses().Main)()
			}
		}
		notify.Send(p.terminate)
		<-p.ctx.Done()
		time.Sleep(e.length)
	}
}
