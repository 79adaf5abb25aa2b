package simulation

import (
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"time"
)

// families is every fault.
var families = []family{
	{"power", powerFaults}, {"disks", diskFaults}, {"links", linkFaults}, {"pauses", pauseFaults}, {"clocks", clockFaults}, {"members", memberFaults},
	{"moves", moveFaults}, {"commits", commitFaults}, {"caches", cacheFaults},
}

type family struct {
	name   string
	faults []fault
}

// A fault makes its choices at once, so that the seed fixes them whatever else is going on.
// It returns what causes the fault, waits, and cures it.
type fault func(e *episode) (run func())

// An episode is one fault's part in a time in which up to three overlap.
type episode struct {
	*simulation
	luck *rand.Rand
	// victims is the machines that stay, in a random order. Most faults strike the first.
	victims []*machine
	length  time.Duration
	// alone says that the cluster is well, and that no other fault will strike. Promises about time hold only then.
	alone bool
	// uncured counts what a tripwire has caused, and is still in force.
	uncured atomic.Int32
}

func (s *simulation) runEpisode(luck *rand.Rand, first bool) {
	var faults sync.WaitGroup
	count := pick(luck, 1, 1, 2, 2, 3)
	for i := range count {
		e := &episode{simulation: s, luck: rand.New(rand.NewPCG(luck.Uint64(), 0)), alone: first && count == 1}
		e.victims, e.length = shuffled(e.luck, s.stayers()), between(e.luck, 100*time.Millisecond, 3500*time.Millisecond)
		delay, run := time.Duration(i)*between(e.luck, 0, time.Second), pick(luck, s.plan.faults...)(e)
		faults.Go(func() {
			time.Sleep(delay)
			run()
		})
	}
	faults.Wait()
	time.Sleep(between(luck, 0, 1500*time.Millisecond))
}

// lasting returns the run of a fault that holds for the episode's length.
func (e *episode) lasting(what string, cause func() (cure func())) func() {
	return func() {
		e.note("%s, for %v", what, e.length)
		cure := cause()
		time.Sleep(e.length)
		cure()
		e.note("over: %s", what)
	}
}

// onEach causes a fault on several machines at the same moment.
func onEach(machines []*machine, cause func(*machine) (cure func())) (cure func()) {
	var cures []func()
	for _, m := range machines {
		cures = append(cures, cause(m))
	}
	return func() {
		for _, cure := range cures {
			cure()
		}
	}
}
