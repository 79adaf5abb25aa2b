package integration

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/redis/go-redis/v9"
)

func TestClientsOfSentinelOutliveTheirMember(t *testing.T) {
	t.Parallel()
	g := startGrid(t, 3)
	do(t, g.nodes[0].operator, "TENANT.CREATE", "shop", "PASSWORD", gridPassword)
	masterAt := func(n *node) string {
		return fmt.Sprint(do(t, n.client("shop"), "SENTINEL", "GET-MASTER-ADDR-BY-NAME", "orders").Val())
	}
	at := slices.IndexFunc(g.nodes, func(n *node) bool { return masterAt(g.nodes[0]) == fmt.Sprintf("[127.0.0.1 %d]", n.main) })
	victim, survivor := g.nodes[at], g.nodes[(at+1)%3]
	const shopsPartition = 1
	partition := do(t, survivor.operator, "GRID.PARTITIONS").Val().([]any)[shopsPartition].(map[any]any)
	if leader := fmt.Sprint(partition["leader"]); leader != *victim.member.Load() || masterAt(survivor) != masterAt(victim) {
		t.Fatalf("member %s leads the tenant, and the master is said to be %s and %s", leader, masterAt(survivor), masterAt(victim))
	}

	// go-redis is given only the member that will be lost, and learns of the others from it.
	c := redis.NewFailoverClient(&redis.FailoverOptions{
		MasterName: "orders", SentinelAddrs: []string{local(victim.main)},
		SentinelUsername: "shop", SentinelPassword: gridPassword, Username: "shop", Password: gridPassword,
	})
	defer c.Close()
	laps := []lap{goRedisLap(c)}
	args := []string{"shop", gridPassword, strconv.Itoa(victim.main), strconv.Itoa(survivor.main)}
	if *withNode {
		laps = append(laps, programLap(t, "node", append([]string{"bullmq/sentinel.js"}, args...)...))
	}
	if *withExamples {
		laps = append(laps, programLap(t, "python3", append([]string{"testdata/sentinel.py"}, args...)...))
	}
	runAll := func(ctx context.Context, value string) (err error) {
		for _, run := range laps {
			err = errors.Join(err, run(ctx, value))
		}
		return err
	}
	if err := runAll(t.Context(), "before"); err != nil {
		t.Fatal(err)
	}
	switches := survivor.client("shop").Subscribe(t.Context(), "+switch-master")
	defer switches.Close()
	if _, err := switches.Receive(t.Context()); err != nil {
		t.Fatal(err)
	}

	victim.kill()
	g.await("the clients to find another member", func(ctx context.Context) bool { return runAll(ctx, "after") == nil })
	// The survivor knows the first two names by itself, and has been asked for the third.
	for awaited := []string{"mymaster", "shop", "orders"}; len(awaited) > 0; {
		message, err := switches.ReceiveMessage(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		name, addresses, _ := strings.Cut(message.Payload, " ")
		if !strings.HasPrefix(addresses, fmt.Sprintf("127.0.0.1 %d 127.0.0.1 ", victim.main)) {
			t.Fatalf("+switch-master gave %q", message.Payload)
		}
		awaited = slices.DeleteFunc(awaited, func(other string) bool { return other == name })
	}
}

func TestASingleNodeIsItsOwnSentinel(t *testing.T) {
	p := start(t, "--requirepass", "root", "--sentinel-master-names", "cache")
	c := p.Connect()
	c.Expect("SENTINEL MASTERS", "-NOAUTH…")
	c.Expect("AUTH root", "+OK")
	c.Expect("SENTINEL GET-MASTER-ADDR-BY-NAME asked", `["`+strings.Replace(p.address, ":", `", "`, 1)+`"]`)
	c.Expect("SENTINEL REPLICAS asked", "[]")
	c.Expect(`SENTINEL MASTER "two words"`, `["name", "two words", …"flags", "master", …]`)
	c.Expect("SENTINEL MASTERS", `[["name", "asked", …], ["name", "cache", …], ["name", "default", …]]`)
}
