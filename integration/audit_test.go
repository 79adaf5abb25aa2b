package integration

import (
	"context"
	"fmt"
	"math"
	"slices"
	"testing"
	"time"

	"github.com/anishathalye/porcupine"
	"github.com/redis/go-redis/v9"

	"gridis/command/commandtest"
)

// audit checks a workload that has stopped against a grid that is well, and deletes its timer.
func (w *workload) audit() {
	t, c := w.grid.t, w.inLane(0)
	accesses, deposits := w.auditRegisters(t, c), w.auditDeposits(t, c)
	for key := range w.taken {
		expect(t, c.Exists(t.Context(), key), 0)
	}
	dueNow := func() int64 { return (time.Now().UnixMilli()-w.firstAt)/tickMillis + 1 }
	w.grid.await("the timer's count to equal its due times", func(ctx context.Context) bool {
		ticks, _ := c.Get(ctx, "ticks").Int64()
		if ticks > dueNow() {
			t.Fatalf("tenant %s: the timer ran %d times for %d due times", w.tenant, ticks, dueNow())
		}
		return ticks == dueNow()
	})
	do(t, c, "TIMER.DEL", "tick")
	t.Logf("tenant %s: %d accesses, %d deposits, %d takes, %d timer runs, %d failed requests",
		w.tenant, accesses, deposits, len(w.taken), dueNow(), len(w.failures))
	if accesses == 0 || deposits == 0 || len(w.taken) == 0 {
		t.Error("part of the workload never succeeded")
	}
}

var register = porcupine.Model{
	Init: func() any { return "" },
	Step: func(state, input, output any) (bool, any) {
		legal := output == nil || output == state
		if value := input.(access).value; value != "" {
			return legal, value
		}
		return legal, state
	},
}

func (w *workload) auditRegisters(t *testing.T, c *redis.Client) (accesses int) {
	for key, history := range w.registers {
		now := int64(time.Since(w.began))
		history = append(history, porcupine.Operation{Input: access{}, Call: now, Output: c.Get(t.Context(), key).Val(), Return: now})
		// A write of unknown outcome that nobody saw might as well not have happened, and would only slow the search.
		seen := map[any]bool{}
		for _, op := range history {
			seen[op.Output] = true
		}
		history = slices.DeleteFunc(history, func(op porcupine.Operation) bool {
			return op.Return == math.MaxInt64 && !seen[op.Input.(access).value]
		})
		if result := porcupine.CheckOperationsTimeout(register, history, time.Minute); result != porcupine.Ok {
			t.Errorf("tenant %s: the history of %s is %s: %v", w.tenant, key, result, history)
		}
		accesses += len(history) - 1
	}
	return accesses
}

func (w *workload) auditDeposits(t *testing.T, c *redis.Client) int {
	stored := map[string]bool{}
	for i := range ledgers {
		ledger := fmt.Sprintf("{ledger:%d}", i)
		ids := c.SMembers(t.Context(), ledger).Val()
		if count, err := c.Get(t.Context(), ledger+"count").Int(); count != len(ids) {
			t.Errorf("tenant %s: %s has %d deposits, and its count is %d (%v)", w.tenant, ledger, len(ids), count, err)
		}
		for _, id := range ids {
			stored[id] = true
		}
	}
	for id, told := range w.deposits {
		if told != unknown && stored[id] != (told == acknowledged) {
			t.Errorf("tenant %s: deposit %s was acknowledged: %t; it is stored: %t", w.tenant, id, told == acknowledged, stored[id])
		}
	}
	return len(stored)
}

func (n *node) dump(tenants []string) (lines []string) {
	for _, tenant := range tenants {
		c := n.running.Load().Connect()
		c.Expect("AUTH "+tenant+" "+gridPassword, "+OK")
		lines = append(lines, c.Dump(true)...)
	}
	return lines
}

// auditReplicas ends an idle grid of three, and makes a cluster of each member to see what it has.
func (g *grid) auditReplicas(tenants ...string) {
	nodes := g.all()
	want := nodes[0].dump(tenants)
	for _, tenant := range tenants {
		expect(g.t, nodes[0].client(tenant).Wait(g.t.Context(), 2, time.Minute), 2)
	}
	for _, n := range nodes {
		n.kill()
	}
	for _, n := range nodes {
		g.nodes = []*node{n}
		if output, err := n.command("--cluster-recover").CombinedOutput(); err != nil {
			g.t.Fatalf("recovering: %v\n%s", err, output)
		}
		was := *n.member.Load()
		if difference := commandtest.Difference(n.start().dump(tenants), want); difference != "" {
			g.t.Errorf("member %s differs: %s", was, difference)
		}
		n.kill()
	}
}
