package simulation

import (
	"fmt"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"time"
)

var linkFaults = []fault{isolate, isolate, split, cutOneWay, cutOneLink, delayLinks, garbleLinks, resetLinks}

var cut = route{cuts: 1}

func (n *network) impairBothWays(a, b []*machine, harm route) (cure func()) {
	there, back := n.impair(a, b, harm), n.impair(b, a, harm)
	return func() { there(); back() }
}

// others lists the machines but some, those that are leaving included.
func (s *simulation) others(some ...*machine) []*machine {
	return slices.DeleteFunc(s.allMachines(), func(m *machine) bool { return slices.Contains(some, m) })
}

// isolate cuts one member off from all others.
func isolate(e *episode) func() {
	m := e.victims[0]
	return e.lasting(fmt.Sprintf("%v is cut off", m), func() func() {
		others := e.others(m)
		cure, stop := e.net.impairBothWays([]*machine{m}, others, cut), e.expectNoAnswers(m, len(others))
		if e.alone {
			e.expectFailover(e.victims[1])
		}
		return func() { stop(); cure() }
	})
}

// expectNoAnswers checks that a member which is cut off answers no read and no write, once its leases have run out.
// That holds only while it has no group to itself, and nobody has joined whom it can reach.
func (e *episode) expectNoAnswers(m *machine, cutOffFrom int) (stop func()) {
	const leaseEnd, keys = 550 * time.Millisecond, 4
	var stopped atomic.Bool
	var asking sync.WaitGroup
	for _, load := range e.loads {
		for i := range keys + 1 {
			words := []string{"GET", "minority:" + strconv.Itoa(i)}
			asking.Go(func() {
				time.Sleep(leaseEnd)
				if i == keys {
					time.Sleep(time.Millisecond) // or the reads would wait behind it
					words = []string{"SET", "minority", "written"}
				}
				c := load.ClientOf(m.addresses().Main)
				defer c.Close()
				if !stopped.Load() && c.Do(words...).OK() && !stopped.Load() && !e.hasShrunk() && len(e.others(m)) == cutOffFrom {
					e.errorf("%v is cut off, and has answered %s in tenant %s", m, words, load.Tenant)
				}
			})
		}
	}
	e.chores.Go(asking.Wait)
	return func() { stopped.Store(true) }
}

// split parts the members into two sides of any sizes.
func split(e *episode) func() {
	side := e.victims[:1+e.luck.IntN(len(e.victims)/2)]
	return e.lasting(fmt.Sprintf("%v are split from the rest", side), func() func() { return e.net.impairBothWays(side, e.others(side...), cut) })
}

func cutOneWay(e *episode) func() {
	from, to := e.victims[:1], e.victims[1:]
	if e.luck.IntN(2) == 0 {
		from, to = to, from
	}
	return e.lasting(fmt.Sprintf("nothing passes from %v to %v", from, to), func() func() { return e.net.impair(from, to, cut) })
}

// cutOneLink leaves both ends in touch with all the others.
func cutOneLink(e *episode) func() {
	a, b := e.victims[:1], e.victims[1:2]
	return e.lasting(fmt.Sprintf("nothing passes between %v and %v", a, b), func() func() { return e.net.impairBothWays(a, b, cut) })
}

func delayLinks(e *episode) func() {
	from, to, delay := e.victims[:1], e.victims[1:2+e.luck.IntN(len(e.victims)-1)], between(e.luck, 20*time.Millisecond, 800*time.Millisecond)
	if e.luck.IntN(2) == 0 {
		from, to = to, from
	}
	return e.delaying(from, to, delay)
}

func (e *episode) delaying(from, to []*machine, delay time.Duration) func() {
	return e.lasting(fmt.Sprintf("all from %v to %v takes %v longer", from, to, delay), func() func() { return e.net.impair(from, to, route{delay: delay}) })
}

func garbleLinks(e *episode) func() {
	return e.lasting("messages are lost, repeated and reordered", func() func() { return e.net.impair(e.victims, e.victims, route{garbles: 1}) })
}

// resetLinks breaks the connections between two members again and again, as a proxy may.
func resetLinks(e *episode) func() {
	a, b, period := e.victims[0], e.victims[1], between(e.luck, 100*time.Millisecond, time.Second)
	return func() {
		for began := time.Now(); time.Since(began) < e.length; time.Sleep(period) {
			e.note("the connections between %v and %v are reset", a, b)
			e.net.reset(a.number, b.number)
		}
	}
}
