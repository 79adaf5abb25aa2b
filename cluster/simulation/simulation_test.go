package simulation

import (
	"fmt"
	"io"
	"log/slog"
	"math/rand/v2"
	"net"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"gridis/cluster"
	"gridis/cluster/simulation/workload"
	"gridis/cluster/txn"
)

const password = "secret"

// A simulation is the run of one seed. It implements workload.Cluster.
type simulation struct {
	t       *testing.T
	plan    plan
	log     *slog.Logger
	history io.Writer
	net     *network
	loads   []*workload.Run
	// chores is the work that must end before the cluster can settle, and running the goroutines of all machines.
	chores, running sync.WaitGroup
	// moveTripwire, if not nil, is called before each step of a move.
	moveTripwire atomic.Pointer[func(mover *machine, next cluster.MoveStep)]
	// commitTripwire is the same for the steps of a transaction across partitions.
	commitTripwire atomic.Pointer[func(coordinator *machine, next txn.Action)]

	mu       sync.Mutex
	machines []*machine // all that there have been, by number less one
	staying  []*machine
	shrunk   bool // a member has been removed, or has lost its disk
}

// simulate starts a cluster, takes it through the seed's episodes under load, and checks it once it is well again.
func simulate(t *testing.T, seed uint64, dir string) {
	luck := rand.New(rand.NewPCG(seed, 0))
	level := map[bool]slog.Level{true: slog.LevelDebug}[*debug]
	s := &simulation{t: t, plan: newPlan(luck), history: create(t, dir, "history.txt")}
	s.log = slog.New(slog.NewTextHandler(create(t, dir, "log.txt"), &slog.HandlerOptions{Level: level}))
	s.net = newNetwork(s.plan.latency, luck.Uint64())
	s.note("seed %d: %v", seed, s.plan)
	if len(s.plan.faults) == 0 || len(s.plan.tenants[0].workloads) == 0 {
		t.Fatal("-faults or -workloads names nothing that there is")
	}
	defer s.stop()

	for range s.plan.members {
		s.addMachine(luck)
	}
	s.settle()
	s.startLoads(luck)
	time.Sleep(300 * time.Millisecond)
	for number := 0; number < s.plan.episodes && !t.Failed(); number++ {
		s.runEpisode(luck, number == 0)
	}
	s.chores.Wait()
	s.settle()

	s.note("the faults are over")
	for _, load := range s.loads {
		load.Demand("after the faults")
	}
	time.Sleep(300 * time.Millisecond)
	for _, load := range s.loads {
		load.Stop()
	}
	for _, load := range s.loads {
		load.Check()
		s.note("%v", load)
	}
	s.awaitMoves()
	s.awaitResolution()
	s.checkReplicas()
}

// create returns a file with no buffer, so that a panic loses nothing.
func create(t *testing.T, dir, name string) io.Writer {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		t.Fatal(err)
	}
	file, err := os.Create(filepath.Join(dir, name))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = file.Close() })
	return file
}

// note writes to both the log and the history.
func (s *simulation) note(format string, args ...any) {
	text := fmt.Sprintf(format, args...)
	s.log.Info("simulation: " + text)
	_, _ = fmt.Fprintln(s.history, time.Now().Format("15:04:05.0000"), "simulation:", text)
}

func (s *simulation) errorf(format string, args ...any) {
	s.note("FAILED: "+format, args...)
	s.t.Errorf(format, args...)
}

func (s *simulation) startLoads(luck *rand.Rand) {
	options := workload.Options{Cluster: s, Tenant: "default", Password: password, Lanes: s.plan.members, Rest: s.plan.rest, History: s.history, Errorf: s.errorf}
	for _, tenant := range s.plan.tenants {
		if tenant.name != "default" {
			operator := s.loads[0].ClientOf(s.Members()[0])
			operator.Must(tenant.creation()...)
			operator.Close()
		}
		options.Tenant, options.NearCache, options.Seed = tenant.name, tenant.nearCache, luck.Uint64()
		s.loads = append(s.loads, workload.Start(options, tenant.workloads...))
	}
}

// Members implements workload.Cluster.
func (s *simulation) Members() (addresses []string) {
	for _, m := range s.stayers() {
		addresses = append(addresses, m.addresses().Main)
	}
	return addresses
}

// Dial implements workload.Cluster.
func (s *simulation) Dial(address string) (net.Conn, error) { return s.net.dialFromOutside(address) }

// stayers lists the machines whose members have not been asked to leave.
func (s *simulation) stayers() []*machine {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.staying)
}

func (s *simulation) allMachines() []*machine {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.machines)
}

// settle ends the test unless every member soon sees the cluster well, with nothing left to move.
func (s *simulation) settle() {
	const calmLooks, limit = 4, time.Minute
	for began, calm := time.Now(), 0; calm < calmLooks; time.Sleep(100 * time.Millisecond) {
		calm++
		if trouble := s.trouble(); trouble != "" && time.Since(began) > limit {
			s.errorf("%v after the last fault, %s", limit, trouble)
			s.t.FailNow()
		} else if trouble != "" {
			calm = 0
		}
	}
}

// trouble is "" if the cluster is well.
func (s *simulation) trouble() string {
	staying := s.stayers()
	for _, m := range s.allMachines() {
		p := m.serving()
		switch stays := slices.Contains(staying, m); {
		case !stays && !m.isRetired():
			return fmt.Sprintf("%v was removed and has not stopped", m)
		case !stays:
			continue
		case p == nil:
			return fmt.Sprintf("%v does not serve", m)
		}
		status, alive := p.node.Status(), 0
		for _, member := range status.Members {
			if member.State == "alive" {
				alive++
			}
		}
		if !status.Healthy || status.Moving > 0 || alive != len(staying) || len(status.Members) != alive || p.node.Trouble() != nil {
			return fmt.Sprintf("%v sees %+v", m, status)
		}
	}
	return ""
}

// stop returns once no goroutine is left, or else the fake clock would report a deadlock.
func (s *simulation) stop() {
	s.note("stopping")
	for _, load := range s.loads {
		load.Stop()
	}
	for _, m := range s.allMachines() {
		m.retire()
	}
	s.running.Wait()
	time.Sleep(time.Minute) // for memberlist's last goroutines
}
