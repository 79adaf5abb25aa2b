//go:build unix

package integration

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/redis/go-redis/v9"

	"gridis/cluster/simulation/workload"
)

// It runs alone, since a member that other tests starve for a second is rightly taken to have failed.
func TestPlannedChangesFailNoRequest(t *testing.T) {
	g := startGrid(t, 3, "--placement", "spread", "--cluster-request-time", "30000", "--timer-journal-size", timerJournalSize)
	steady := g.nodes[1]
	do(t, steady.operator, "TENANT.CREATE", "acme", "PASSWORD", gridPassword, "NEARCACHE", "8mb")
	g.nodes[0].shunned.Store(true)
	g.nodes[2].shunned.Store(true)
	loads := []*workload.Run{startWorkloads(g, "acme", true, 1), startWorkloads(g, "default", false, 1)}
	for _, load := range loads {
		load.Demand("with only planned changes")
	}

	for _, n := range []*node{g.nodes[0], g.nodes[2]} {
		n.stop()
		n.start()
		g.settle()
	}
	for range 2 {
		n := g.add()
		n.shunned.Store(true)
		n.start()
	}
	g.settle()
	nodes := g.all()
	g.remove(nodes[0])
	g.remove(nodes[3])
	g.settle()

	checkWorkloads(g, loads)
	g.auditReplicas("default", "acme")
}

func expectRefusal(t *testing.T, cmd *exec.Cmd, want string) {
	t.Helper()
	p := launch(t, cmd)
	if p.awaitReady() {
		t.Fatalf("%v has started; want %q", cmd.Args, want)
	}
	if output, err := p.wait(); err == nil || !strings.Contains(output, want) {
		t.Errorf("%v: %v, printing %q; want %q", cmd.Args, err, output, want)
	}
}

func TestAnUnfitMemberIsRefusedWithTheReason(t *testing.T) {
	t.Parallel()
	ours, theirs := startGrid(t, 2), startGrid(t, 2)
	newcomer := ours.add()
	expectRefusal(t, newcomer.command("--cluster-secret", "guess"), "different cluster secret")
	expectRefusal(t, newcomer.command("--cluster-secret", ""), "needs a secret")
	expectRefusal(t, newcomer.command("--appendonly", "no"), "--appendonly no cannot be given")
	expectRefusal(t, newcomer.command("--cluster-recover"), "nothing to recover")

	stranger := theirs.nodes[1]
	stranger.kill()
	expectRefusal(t, stranger.command("--cluster-join", ours.nodes[0].seed()), "another cluster")
	expectNoStart(t, "belongs to a member of a cluster", "--dir", stranger.dir)
	if output := theirs.nodes[0].running.Load().kill(); !strings.Contains(output, "two members, and so cannot survive") {
		t.Errorf("a cluster of two logged:\n%s", output)
	}

	secret := fileWith(t, t.TempDir(), "secret", "\ufeffopen sesame\r\n")
	if !launch(t, newcomer.command("--cluster-secret", "", "--cluster-secret-file", secret)).awaitReady() {
		t.Error("the secret was not taken from its file")
	}
}

func TestASingleNodeBecomesAClusterWithAllThatItHad(t *testing.T) {
	t.Parallel()
	g := newGrid(t, "--placement", "spread")
	founder := g.add()
	alone := start(t, "--dir", founder.dir, "--requirepass", gridPassword)
	do(t, alone.client(t, redis.Options{Password: gridPassword}), "TENANT.CREATE", "acme", "PASSWORD", gridPassword)
	tenants := []string{"default", "acme"}
	for _, tenant := range tenants {
		c := alone.client(t, redis.Options{Username: tenant, Password: gridPassword})
		do(t, c, "KEYSET.CREATE", "items", "item:<id>", "INDEX", "size", "JOURNAL", "1mb")
		do(t, c, "PROCESSOR.DEPLOY", "size", "return entry:get('size')")
		do(t, c, "TIMER.SET", "nightly", "CRON", "@yearly", "DO", "INCR", "years")
		for i := range 100 {
			do(t, c, "HSETEX", "item:"+strconv.Itoa(i), "EX", 1000, "FIELDS", 1, "size", i%10)
		}
	}
	founder.running.Store(alone)
	want := founder.dump(tenants)
	alone.kill()

	expectRefusal(t, exec.Command(binary, "--dir", founder.dir, "--port", "0", "--cluster-port", strconv.Itoa(freePort()),
		"--cluster-secret", "any", "--cluster-join", founder.seed()), "joining would lose")
	founder.start()
	g.add().start()
	last := g.add().start()
	g.settle()
	founder.kill()
	if got := last.dump(tenants); !slices.Equal(got, want) {
		t.Errorf("the cluster has\n%v\nand the single node had\n%v", got, want)
	}
	for _, tenant := range tenants {
		c := last.client(tenant)
		events := do(t, c, "EVENTS.READ", "__map__:items", 0, "COUNT", 1000).Val().([]any)[1].([]any)
		got := []any{do(t, c, "KEYSET.COUNT", "items", `{"size":3}`).Val(), do(t, c, "INVOKE", "size", "item:17").Val(), do(t, c, "TIMER.DEL", "nightly").Val(), len(events)}
		if want := []any{int64(10), "7", int64(1), 100}; !slices.Equal(got, want) {
			t.Errorf("tenant %s gave %v; want %v", tenant, got, want)
		}
	}
}

func TestAMinorityIsRecoveredFromWhatItsMembersHave(t *testing.T) {
	t.Parallel()
	g := startGrid(t, 4, "--placement", "spread")
	nodes, tenants := g.all(), []string{"default"}
	for i := range 500 {
		do(t, nodes[0].operator, "SET", i, i)
	}
	want := nodes[0].dump(tenants)
	expect(t, nodes[0].operator.Wait(t.Context(), 2, 0), 2)
	nodes[2].kill()
	nodes[3].kill()
	g.await("the minority to refuse", func(context.Context) bool {
		return redis.HasErrorPrefix(nodes[0].operator.DBSize(t.Context()).Err(), "CLUSTERDOWN")
	})

	nodes[0].kill()
	nodes[1].kill()
	if err := os.CopyFS(filepath.Join(nodes[0].dir, "survivor-2"), os.DirFS(filepath.Join(nodes[1].dir, "cluster"))); err != nil {
		t.Fatal(err)
	}
	if output, err := nodes[0].command("--cluster-recover").CombinedOutput(); err != nil || strings.Contains(string(output), "now empty") {
		t.Fatalf("recovering: %v\n%s", err, output)
	}
	g.nodes = nodes[:1:1]
	nodes[0].start()
	expectRefusal(t, nodes[2].command(), "another cluster")
	if got := g.add().start().dump(tenants); !slices.Equal(got, want) {
		t.Errorf("%d keys were recovered, of %d", len(got), len(want))
	}
}

func TestTheClusterInTheReadme(t *testing.T) {
	if !*withExamples {
		t.Skip("needs -examples")
	}
	dir, first := t.TempDir(), freePorts(3)
	script, err := filepath.Abs("../examples/cluster.sh")
	if err != nil {
		t.Fatal(err)
	}
	cmd := exec.Command(script, strconv.Itoa(first))
	cmd.Env = append(os.Environ(), "GRIDIS_CLUSTER_DIR="+dir)
	demo := launch(t, cmd)
	t.Cleanup(func() { _ = cmd.Process.Signal(syscall.SIGTERM); _, _ = demo.wait() })
	through := func(port int) *redis.Client { return (&process{address: local(port)}).client(t, noRetries) }
	for port := first; port < first+3; port++ {
		c := through(port)
		eventually(t, "three members", func() bool {
			info := c.InfoMap(t.Context(), "grid")
			return info.Item("Grid", "grid_members") == "3" && info.Item("Grid", "grid_moving") == "0"
		})
	}
	expect(t, through(first).Set(t.Context(), "greeting", "hello", 0), "OK")
	runIn(t, dir, "sh", "-c", "kill -9 $(cat 1.pid)")
	expect(t, through(first+1).Get(t.Context(), "greeting"), "hello")
}
