// Package workload uses a cluster as its clients do, and checks what they were told against what docs/cluster.md promises.
// It needs only connections, so the simulation and the tests of real processes run the same workloads.
package workload

import (
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"time"
)

// A Workload is one way of using a tenant.
type Workload struct {
	Name string
	// Start runs while the cluster is well. It makes what it needs through c, and starts its workers with Run.Repeat.
	// check runs once they have stopped, and the cluster is well again. It leaves nothing that goes on writing.
	Start func(r *Run, c *Client) (check func(c *Client))
	// Operator says that it needs the default tenant.
	Operator bool
	// Crosses says that its transactions span partitions, unless the tenant is in one.
	Crosses bool
}

// Suits reports whether the workload can run on a tenant. Start passes over one that cannot.
func (w Workload) Suits(tenant string) bool { return !w.Operator || tenant == "default" }

// All is every workload.
var All = []Workload{
	plain, largeValues, watch, scripts, processors, bulk, nearCache, tracking, deposits, pops, takes, timers, journal, messages,
	documents, releases, keysets, tenants, placements, Transfers, transactions, pipelines, shuffles, orders, flushes,
	claims, constraints, searches,
}

// Cluster is the members, as a client finds them.
type Cluster interface {
	// Members has the addresses of those that clients should use, which may be down. It is never empty.
	Members() []string
	Dial(address string) (net.Conn, error)
}

// Options configures a Run.
type Options struct {
	Cluster          Cluster
	Tenant, Password string
	// NearCache says that the tenant has one.
	NearCache bool
	Seed      uint64
	// Lanes is how many copies there are of most workers. Each keeps to one member, so that one
	// that does not answer holds up no work on the others.
	Lanes int
	// Rest is how long a worker waits between its steps, on average.
	Rest time.Duration
	// History, if not nil, is given a line for each request, from many goroutines.
	History io.Writer
	// Errorf is told of each broken promise, from any goroutine.
	Errorf func(format string, args ...any)
}

// Run is some workloads at work on one tenant.
type Run struct {
	Options
	luck     *rand.Rand
	checks   []func(*Client)
	workers  sync.WaitGroup
	prepared chan struct{} // workers wait for it, so that their load does not slow the other workloads' starts
	stopping atomic.Bool

	serial, clients atomic.Int64
	// moments orders the calls and returns of requests. A fake clock would give many of them the same time.
	moments  atomic.Int64
	outcomes [outcomes]atomic.Int64
	demand   atomic.Pointer[demand]
}

// Start prepares the workloads, and returns once they are at work. The Run must be stopped.
func Start(options Options, workloads ...Workload) *Run {
	r := &Run{Options: options, luck: rand.New(rand.NewPCG(options.Seed, 0)), prepared: make(chan struct{})}
	defer close(r.prepared)
	c := r.newClient(0)
	defer c.Close()
	for _, w := range workloads {
		if w.Suits(r.Tenant) {
			r.checks = append(r.checks, w.Start(r, c))
		}
	}
	return r
}

// A Step is a few requests of one worker.
type Step func(c *Client, luck *rand.Rand)

// Repeat starts a worker in each lane. It is for a Workload's Start.
func (r *Run) Repeat(step Step) {
	for lane := range r.Lanes {
		r.repeatIn(lane, step)
	}
}

// RepeatAny starts a worker in each lane that takes any of some steps. It first takes each through c, and they must not fail.
func (r *Run) RepeatAny(c *Client, steps ...Step) {
	first := r.ClientOf(c.choose())
	defer first.Close()
	first.mustSucceed = true
	for _, step := range steps {
		step(first, r.luck)
	}
	r.Repeat(func(c *Client, luck *rand.Rand) { steps[luck.IntN(len(steps))](c, luck) })
}

// RepeatOnce starts one worker, in any lane.
func (r *Run) RepeatOnce(step Step) { r.repeatIn(r.luck.IntN(r.Lanes), step) }

func (r *Run) repeatIn(lane int, step Step) {
	c, luck := r.newClient(lane), rand.New(rand.NewPCG(r.luck.Uint64(), 0))
	r.workers.Go(func() {
		defer c.Close()
		<-r.prepared
		for !r.stopping.Load() {
			step(c, luck)
			time.Sleep(time.Duration(luck.Int64N(int64(2 * r.Rest))).Truncate(time.Millisecond))
		}
	})
}

// Stop returns once every worker has finished its step.
func (r *Run) Stop() {
	r.stopping.Store(true)
	r.workers.Wait()
}

// Check stops the workers, and checks all that they were told against the cluster, which must be well.
func (r *Run) Check() {
	r.Stop()
	for i, check := range r.checks {
		c := r.newClient(i)
		check(c)
		c.Close()
	}
}

// A demand is a time in which no request may fail, except through some members.
type demand struct {
	why          string
	exempt       []string
	keepsWatches bool
}

// Demand makes it an error for a request to fail, if it begins and ends before relax, and is not sent to an exempt address.
func (r *Run) Demand(why string, exempt ...string) (relax func()) {
	return r.impose(&demand{why: why, exempt: exempt})
}

// DemandWatches is Demand, and also makes it an error for a WATCH to fail if its keys have not changed.
func (r *Run) DemandWatches(why string) (relax func()) {
	return r.impose(&demand{why: why, keepsWatches: true})
}

func (r *Run) impose(d *demand) (relax func()) {
	r.demand.Store(d)
	return func() { r.demand.Store(nil) }
}

func (d *demand) covers(address string) bool { return d != nil && !slices.Contains(d.exempt, address) }

// String counts the requests so far.
func (r *Run) String() string {
	text := "the requests of tenant " + r.Tenant
	for o := range outcomes {
		text += fmt.Sprintf(", %d %s", r.outcomes[o].Load(), o)
	}
	return text
}

// Failf reports a broken promise.
func (r *Run) Failf(format string, args ...any) {
	r.Errorf("tenant %s: %s", r.Tenant, fmt.Sprintf(format, args...))
}

// Unique returns a number that is higher than any that it has returned.
func (r *Run) Unique() string { return strconv.FormatInt(r.serial.Add(1), 10) }

// EachMember calls visit with a client of each member in turn.
func (r *Run) EachMember(visit func(*Client)) {
	for lane := range r.Cluster.Members() {
		c := r.newClient(lane)
		visit(c)
		c.Close()
	}
}

// Await reports a failure unless done soon becomes true.
func (r *Run) Await(what string, done func() bool) {
	for began := time.Now(); !done(); time.Sleep(50 * time.Millisecond) {
		if time.Since(began) > patience {
			r.Failf("gave up waiting for %s", what)
			return
		}
	}
}
