//go:build linux

package integration

import (
	"context"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/redis/go-redis/v9"
)

// startOnSmallDisk gives a member a file system of its own, which only its process can see.
func (n *node) startOnSmallDisk(size string) {
	t := n.grid.t
	mount := []string{"-rm", "sh", "-c", `mount -t tmpfs -o size=` + size + ` tmpfs "$0" && exec "$@"`, n.dir}
	if output, err := exec.Command("unshare", append(mount, "true")...).CombinedOutput(); err != nil {
		t.Skipf("needs the right to mount in a namespace: %v: %s", err, output)
	}
	member := n.command()
	mounted := exec.Command("unshare", slices.Concat(mount, member.Args)...)
	mounted.Env = member.Env
	n.running.Store(launch(t, mounted))
	if !n.isReady() {
		t.Fatal("a member did not start")
	}
}

// fillUp writes until that is refused.
func fillUp(t *testing.T, c *redis.Client) {
	t.Helper()
	value := strings.Repeat("x", 32<<10)
	for i := range 5000 {
		if err := c.Set(t.Context(), fmt.Sprint("key:", i), value, 0).Err(); redis.HasErrorPrefix(err, "MISCONF") {
			return
		} else if err != nil {
			t.Fatal(err)
		}
	}
	t.Fatal("the disk never filled")
}

func (g *grid) awaitWrites(n *node) {
	g.await("writes to be taken", func(ctx context.Context) bool { return n.operator.Set(ctx, "more", "data", 0).Err() == nil })
}

func TestAClusterWhoseDisksAreFullCanBeFreed(t *testing.T) {
	g := newGrid(t, "--placement", "spread")
	for range 3 {
		g.add().startOnSmallDisk("16m")
	}
	g.settle()
	first := g.nodes[0]
	do(t, first.operator, "SET", "kept", "1")
	do(t, first.operator, "TENANT.CREATE", "hog", "PASSWORD", gridPassword)
	hog := first.client("hog")
	fillUp(t, hog)
	do(t, hog, "DEL", "key:0")
	do(t, first.operator, "TENANT.DROP", "hog")
	for _, n := range g.nodes {
		g.awaitWrites(n)
		do(t, n.operator, "GET", "kept")
	}
}

func TestAMemberWhoseDiskIsFullLeavesTheLeadToOthers(t *testing.T) {
	g := newGrid(t, "--placement", "spread")
	roomy := g.add().start()
	g.add().start()
	full := g.add()
	full.startOnSmallDisk("8m")
	g.settle()
	fillUp(t, full.operator)
	g.await("the full member to lead nothing", func(ctx context.Context) bool {
		info := full.operator.InfoMap(ctx, "grid").Val()["Grid"]
		return info["grid_partitions_led"] == "0" && info["grid_state"] == "ok"
	})
	for i := range 100 {
		do(t, roomy.operator, "SET", fmt.Sprint("small:", i), "1")
	}
	do(t, roomy.operator, "FLUSHALL")
	g.awaitWrites(full)
}
