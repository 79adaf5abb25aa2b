package simulation

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"gridis/cluster"
	"gridis/cluster/topology"
	"gridis/internal/skew"
	"gridis/persist/disk/disktest"
)

// A machine has a disk, a clock and an address. It runs one process after another, as an orchestrator would have it.
type machine struct {
	sim    *simulation
	number int
	clock  *skew.Clock
	member atomic.Uint64 // the number that its disk has in the cluster, or 0 until that has joined
	// stalls counts the faults that keep its disk from answering.
	stalls atomic.Int32
	// tripwire, if not nil, is called before each change to its disk. An error fails the change.
	tripwire atomic.Pointer[func(disktest.Op) error]

	mu      sync.Mutex
	luck    *rand.Rand
	disk    *disktest.Dir
	process *process // nil while none runs
	downs   int      // faults that keep it from starting one
	founder bool
	retired bool
}

func (m *machine) String() string { return fmt.Sprintf("machine %d", m.number) }

func (m *machine) addresses() topology.Addresses { return addressesOf(m.number) }

func addressesOf(machine int) topology.Addresses {
	return topology.Addresses{Main: fmt.Sprintf("main:%d", machine), Peer: fmt.Sprintf("peer:%d", machine)}
}

// addMachine starts one with an empty disk. It founds the cluster, alone or with the others, or joins it.
func (s *simulation) addMachine(luck *rand.Rand) *machine {
	m := &machine{sim: s, clock: skew.New(clockRate(s.plan, luck)), luck: rand.New(rand.NewPCG(luck.Uint64(), 0)), disk: disktest.New(nil)}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.machines, s.staying = append(s.machines, m), append(s.staying, m)
	m.number, m.founder = len(s.machines), len(s.machines) == 1 && !s.plan.foundTogether
	s.running.Go(m.supervise)
	return m
}

// machineOf returns outside if no machine has the member.
func (s *simulation) machineOf(member uint64) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, m := range s.machines {
		if m.member.Load() == member {
			return m.number
		}
	}
	return outside
}

// supervise starts a process whenever there is none, unless a fault keeps the machine down.
func (m *machine) supervise() {
	for ; !m.isRetired(); time.Sleep(100 * time.Millisecond) {
		m.mu.Lock()
		if m.process == nil && m.downs == 0 && !m.retired {
			p := m.newProcess()
			m.process = p
			m.sim.running.Go(func() { m.exited(p, p.run()) })
		}
		m.mu.Unlock()
	}
}

// exited judges the end of a process, unless a fault has killed it.
func (m *machine) exited(p *process, err error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.process != p {
		return
	}
	m.sim.note("%v has stopped: %v", m, err)
	m.end(p.diskFailed.Load())
	switch {
	case errors.Is(err, cluster.ErrRemoved) && m.sim.wasRemoved(m):
		m.retired = true
	case err == nil, p.diskFailed.Load(), isFull(err):
	case strings.Contains(err.Error(), "announces the address"): // the others have yet to miss the member whose disk it has lost
	default:
		m.sim.errorf("%v stopped with no cause: %v", m, err)
		m.retired = true
	}
}

// end takes the network and the disk from the process, which may go on for a while without them. It needs the mutex.
// The network goes first, so that the disk that is kept has all that the process ever said it had.
func (m *machine) end(losesPower bool) {
	if p := m.process; p != nil {
		m.sim.net.kill(&p.host, losesPower)
		p.kill()
	}
	m.process = nil
	if losesPower {
		m.disk = m.disk.PowerCut(m.luck)
	} else {
		m.disk = m.disk.Clone()
	}
}

// crash ends the process at once, and starts no other until the cure. It does not wait, so any goroutine of the member may call it.
func (m *machine) crash(losesPower bool) (cure func()) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.end(losesPower || m.process != nil && m.process.diskFailed.Load())
	return m.keepDown()
}

// keepDown needs the mutex.
func (m *machine) keepDown() (cure func()) {
	m.downs++
	return func() {
		m.mu.Lock()
		defer m.mu.Unlock()
		m.downs--
	}
}

// serving returns the process if it answers clients, or else nil.
func (m *machine) serving() *process {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.process == nil || !m.process.ready.Load() {
		return nil
	}
	return m.process
}

func (m *machine) retire() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.end(false)
	m.retired = true
}

func (m *machine) isRetired() bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.retired
}
