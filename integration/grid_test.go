package integration

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"gridis/conf"
)

var withCluster = flag.Bool("cluster", false, "also run the tests that start clusters of processes, which take minutes")

const gridPassword = "secret"

// A grid is a cluster of real processes, whose links to each other pass through a switchboard.
type grid struct {
	t     *testing.T
	flags []string
	wires *switchboard

	mu    sync.Mutex
	nodes []*node // but those that have been removed
}

// A node outlives the processes that it runs as.
type node struct {
	grid               *grid
	dir                string
	main, peer, direct int
	proxy              string // the port that the others know peer as
	operator           *redis.Client

	running atomic.Pointer[process]
	member  atomic.Pointer[string]
	leaving atomic.Bool
	shunned atomic.Bool // by workloads
}

func newGrid(t *testing.T, flags ...string) *grid {
	if !*withCluster && *soakLength == 0 {
		t.Skip("needs -cluster")
	}
	return &grid{t: t, flags: flags, wires: newSwitchboard(t)}
}

// startGrid returns a cluster that is balanced.
func startGrid(t *testing.T, size int, flags ...string) *grid {
	g := newGrid(t, flags...)
	for range size {
		g.add().start()
	}
	g.settle()
	return g
}

// add makes a node, and does not start it.
func (g *grid) add() *node {
	n := &node{grid: g, dir: g.t.TempDir(), main: freePort(), peer: freePort(), direct: freePort()}
	n.member.Store(new(""))
	n.proxy = g.wires.proxy(local(n.peer), func() string { return *n.member.Load() })
	n.operator = n.client("default")
	g.mu.Lock()
	defer g.mu.Unlock()
	g.nodes = append(g.nodes, n)
	return n
}

func (g *grid) all() []*node {
	g.mu.Lock()
	defer g.mu.Unlock()
	return slices.Clone(g.nodes)
}

func (n *node) seed() string { return fmt.Sprintf("%s@%s", local(n.main), n.proxy) }

func (n *node) command(more ...string) *exec.Cmd {
	role := []string{"--cluster-init"}
	if first := n.grid.all()[0]; n != first {
		role = []string{"--cluster-join", first.seed()}
	}
	defaults := append([]string{
		"--dir", strconv.Quote(n.dir), "--cluster-secret", `"open sesame"`, "--requirepass", gridPassword,
		"--port", strconv.Itoa(n.main), "--cluster-client-port", strconv.Itoa(n.direct),
		"--cluster-port", strconv.Itoa(n.peer), "--cluster-announce-bus-port", n.proxy,
	}, role...)
	cmd := exec.Command(binary, slices.Concat(n.grid.flags, more)...)
	cmd.Env = append(cmd.Environ(), conf.DefaultsVariable+"="+strings.Join(defaults, " "))
	return cmd
}

// launch does not wait, since a node cannot join while the cluster has no leader.
func (n *node) launch() {
	p := launch(n.grid.t, n.command())
	n.running.Store(p)
	go n.isReady()
}

func (n *node) isReady() bool {
	p := n.running.Load()
	ready := p.awaitReady()
	if ready {
		n.member.Store(&p.member)
	}
	return ready
}

func (n *node) start() *node {
	n.grid.t.Helper()
	n.launch()
	if !n.isReady() {
		n.grid.t.Fatal("a member did not start")
	}
	return n
}

func (n *node) kill() { n.running.Load().kill() }

// stop is an operator's.
func (n *node) stop() {
	n.grid.t.Helper()
	p := n.running.Load()
	_ = p.cmd.Process.Signal(os.Interrupt)
	if _, err := p.wait(); err != nil {
		n.grid.t.Fatalf("member %s did not stop cleanly: %v", p.member, err)
	}
}

// client never repeats a command by itself.
func (n *node) client(user string) *redis.Client {
	c := redis.NewClient(&redis.Options{
		Addr: local(n.main), Username: user, Password: gridPassword,
		MaxRetries: -1, DialerRetries: 1, ReadTimeout: time.Minute, ContextTimeoutEnabled: true,
	})
	n.grid.t.Cleanup(func() { _ = c.Close() })
	return c
}

// remove returns once the cluster has agreed to it.
func (g *grid) remove(n *node) {
	g.t.Helper()
	n.leaving.Store(true)
	g.await("GRID.REMOVE to be taken", func(ctx context.Context) bool {
		return slices.ContainsFunc(g.all(), func(other *node) bool {
			err := other.operator.Do(ctx, "GRID.REMOVE", local(n.main)).Err()
			return err == nil || redis.HasErrorPrefix(err, "no member has")
		})
	})
}

// settle waits for those that are leaving to stop, and for everything to be where it belongs.
func (g *grid) settle() {
	g.t.Helper()
	staying := slices.DeleteFunc(g.all(), func(n *node) bool { return n.leaving.Load() })
	g.await("the cluster to settle", func(ctx context.Context) bool {
		return !slices.ContainsFunc(staying, func(n *node) bool {
			info := n.operator.InfoMap(ctx, "grid").Val()["Grid"]
			return info["grid_state"] != "ok" || info["grid_moving"] != "0" || info["grid_members"] != strconv.Itoa(len(staying)) ||
				info["grid_partitions_led"] == "0"
		})
	})
	for _, n := range g.all() {
		if n.leaving.Load() {
			_, _ = n.running.Load().wait() // it stops by itself, or else refuses to start
		}
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	g.nodes = staying
}

func (g *grid) await(what string, done func(context.Context) bool) {
	g.t.Helper()
	for began := time.Now(); time.Since(began) < 90*time.Second; time.Sleep(50 * time.Millisecond) {
		ctx, cancel := context.WithTimeout(g.t.Context(), 3*time.Second)
		isDone := done(ctx)
		cancel()
		if isDone {
			return
		}
	}
	for _, n := range g.all() {
		g.t.Log(n.operator.Do(g.t.Context(), "GRID.MEMBERS"), n.operator.Do(g.t.Context(), "GRID.PARTITIONS"))
	}
	g.t.Fatalf("gave up waiting for %s", what)
}

// do runs a command that must succeed.
func do(t *testing.T, c redis.UniversalClient, words ...any) *redis.Cmd {
	t.Helper()
	reply := c.Do(t.Context(), words...)
	if reply.Err() != nil {
		t.Fatal(reply)
	}
	return reply
}
