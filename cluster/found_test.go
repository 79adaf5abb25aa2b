package cluster_test

import (
	"context"
	"errors"
	"flag"
	"log/slog"
	"math/rand/v2"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"gridis/cluster"
	"gridis/cluster/clustertest"
	"gridis/cluster/peer"
	"gridis/cluster/topology"
	"gridis/command/commandtest"
)

var foundings = flag.Int("foundings", 4, "how many random orders to found a cluster in")

// alike gives every member the same options, with the first few as seeds.
func alike(expect, seeds int) func(*cluster.Options) {
	return func(o *cluster.Options) {
		o.Bootstrap, o.Expect, o.Seeds, o.Seams.Plaintext = false, expect, nil, true
		for number := 1; number <= seeds; number++ {
			o.Seeds = append(o.Seeds, "peer:"+strconv.Itoa(number))
		}
	}
}

func startTogether(g *clustertest.Grid, members int, configure func(number int, o *cluster.Options)) {
	var launches []*clustertest.Launch
	for number := 1; number <= members; number++ {
		launches = append(launches, g.Launch(number, func(o *cluster.Options) { configure(number, o) }))
	}
	for _, l := range launches {
		l.Wait()
	}
	g.Settle()
}

// expectOneCluster returns its name.
func expectOneCluster(t *testing.T, g *clustertest.Grid, members int) string {
	t.Helper()
	g.Settle()
	name := g.Member(1).Node.Status().Cluster
	g.Member(1).Connect().Expect("SET witness "+name, "+OK")
	for number := 1; number <= members; number++ {
		if status := g.Member(number).Node.Status(); status.Cluster != name || len(status.Members) != members {
			t.Fatalf("member %d is one of %d in cluster %s; want %d in %s", number, len(status.Members), status.Cluster, members, name)
		}
		g.Member(number).Connect().Expect("GET witness", strconv.Quote(name))
	}
	return name
}

func expectWaiting(t *testing.T, l *clustertest.Launch, reason string) {
	t.Helper()
	time.Sleep(8 * time.Second)
	if !strings.Contains(l.Reason(), reason) {
		t.Fatalf("the reason to wait is %q; want %q", l.Reason(), reason)
	}
}

// slowly has each dial take a random time, so that the servers' steps interleave.
func slowly(dial peer.Dialer, seed uint64) peer.Dialer {
	var mu sync.Mutex
	random := rand.New(rand.NewPCG(seed, 0))
	return func(ctx context.Context, network, address string) (net.Conn, error) {
		mu.Lock()
		delay := time.Duration(random.IntN(100)) * time.Millisecond
		mu.Unlock()
		time.Sleep(delay)
		return dial(ctx, network, address)
	}
}

func TestFoundersAgreeThroughRestartsAndALostDisk(t *testing.T) {
	for seed := range uint64(*foundings) {
		t.Run(strconv.FormatUint(seed, 10), func(t *testing.T) {
			withGrid(t, 0, "", func(t *testing.T, g *clustertest.Grid) {
				random, launches := rand.New(rand.NewPCG(seed, 1)), map[int]*clustertest.Launch{}
				launch := func(number int) {
					time.Sleep(time.Duration(random.IntN(300)) * time.Millisecond)
					launches[number] = g.Launch(number, func(o *cluster.Options) {
						alike(3, 3)(o)
						o.Dial = slowly(o.Dial, random.Uint64())
					})
				}
				for _, i := range random.Perm(3) {
					launch(i + 1)
				}
				unlucky := 1 + random.IntN(3)
				for range 3 {
					time.Sleep(time.Duration(random.IntN(400)) * time.Millisecond)
					number := 1 + random.IntN(3)
					launches[number].Abort()
					if number == unlucky {
						g.Wipe(number)
					}
					launch(number)
				}
				for _, l := range launches {
					l.Wait()
				}
				expectOneCluster(t, g, 3)
			})
		})
	}
}

func TestFoundersThatMissEachOtherFoundOneCluster(t *testing.T) {
	for seed := range uint64(*foundings) {
		t.Run(strconv.FormatUint(seed, 10), func(t *testing.T) {
			withGrid(t, 0, "", func(t *testing.T, g *clustertest.Grid) {
				// Members 1 and 2 each find the name to mean only itself and member 3, which cannot resolve it yet.
				views := map[int][]string{1: {"host1", "host3"}, 2: {"host2", "host3"}}
				began := time.Now()
				startTogether(g, 3, func(number int, o *cluster.Options) {
					alike(2, 0)(o)
					o.Seeds, o.Addresses.Peer, o.Dial = []string{"members:1"}, "host"+strconv.Itoa(number)+":1", slowly(o.Dial, 3*seed+uint64(number))
					o.Resolve = func(context.Context, string) ([]string, error) {
						if time.Since(began) < 2*time.Second {
							return views[number], nil
						}
						return []string{"host1", "host2", "host3", "2001:db8::1"}, nil
					}
				})
				expectOneCluster(t, g, 3)
			})
		})
	}
}

func TestFoundersWaitForEverySeed(t *testing.T) {
	withGrid(t, 0, "--placement spread", func(t *testing.T, g *clustertest.Grid) {
		launches := []*clustertest.Launch{g.Launch(1, alike(3, 4)), g.Launch(2, alike(3, 4))}
		expectWaiting(t, launches[0], "2 of the 3 servers")
		odd := g.Launch(3, alike(2, 4))
		expectWaiting(t, launches[0], "another cluster-expect")
		odd.Abort()
		launches = append(launches, g.Launch(3, alike(3, 4)))
		expectWaiting(t, launches[0], "a seed does not answer")
		for _, l := range append(launches, g.Launch(4, alike(3, 4))) {
			l.Wait()
		}
		expectOneCluster(t, g, 4)
		g.Member(4).Connect().Expect("TENANT.INFO", `…"placement", "spread", …`)
	})
}

func TestFoundersNeverReplaceAClusterThatASeedHas(t *testing.T) {
	withGrid(t, 0, "", func(t *testing.T, g *clustertest.Grid) {
		startTogether(g, 3, func(_ int, o *cluster.Options) { alike(3, 3)(o) })
		name := expectOneCluster(t, g, 3)
		g.Stop(2)
		g.Wipe(2)
		g.Launch(2, alike(3, 3)).Wait()
		if got := expectOneCluster(t, g, 3); got != name {
			t.Fatalf("the cluster was %s, and is %s", name, got)
		}

		// Two have lost their disks and would be enough, but the third has the only copy of the data.
		for number := 1; number <= 3; number++ {
			g.Stop(number)
		}
		g.Wipe(1)
		g.Wipe(2)
		first, second := g.Launch(1, alike(2, 3)), g.Launch(2, alike(2, 3))
		expectWaiting(t, first, "a seed does not answer")
		g.Launch(3, alike(2, 3)).Wait()
		expectWaiting(t, first, "needs a majority")
		expectWaiting(t, second, "needs a majority")
	})
}

func TestAFounderWithAnEmptyDiskJoinsItsOldCluster(t *testing.T) {
	withGrid(t, 3, "", func(t *testing.T, g *clustertest.Grid) {
		name := expectOneCluster(t, g, 3)
		g.Stop(1)
		g.Wipe(1)
		g.Start(1).Connect().Expect("GET witness", strconv.Quote(name))
		expectOneCluster(t, g, 3)
	})
}

func TestASecondClusterRefusesClientsWhileTheFirstCalls(t *testing.T) {
	withGrid(t, 3, "", func(_ *testing.T, g *clustertest.Grid) {
		g.Stop(1)
		g.Wipe(1)
		g.Isolate(1)
		c := g.Start(1).Connect()
		c.Expect("SET k v", "+OK")
		g.Isolate(0)
		time.Sleep(4 * time.Second) // for the dials that were lost to time out
		for range 10 {
			c.Expect("SET k w", "-CLUSTERDOWN this server has founded a second cluster…")
			c.Expect("GET k", "-CLUSTERDOWN this server has founded a second cluster…")
			time.Sleep(time.Second)
		}
		for range 3 {
			g.Stop(1)
			time.Sleep(50 * time.Millisecond)
			c = g.Start(1).Connect()
			c.Expect("SET k w", "-CLUSTERDOWN this server has founded a second cluster…")
		}
		g.Member(2).Connect().Expect("EXISTS k", "0")
		g.Stop(2)
		g.Stop(3)
		time.Sleep(6 * time.Second)
		c.Expect("GET k", `"v"`)
	})
}

func TestMembersFindEachOtherAtNewAddresses(t *testing.T) {
	withGrid(t, 5, "", func(t *testing.T, g *clustertest.Grid) {
		name := expectOneCluster(t, g, 5)
		for number := 1; number <= 5; number++ {
			g.Stop(number)
		}
		logFile, err := os.Create(filepath.Join(t.TempDir(), "log"))
		if err != nil {
			t.Fatal(err)
		}
		defer logFile.Close()
		g.Launch(1, func(o *cluster.Options) { o.Logger = slog.New(slog.NewTextHandler(logFile, nil)) }).Wait()
		time.Sleep(5 * time.Second)
		g.Stop(1)
		if logged, _ := os.ReadFile(logFile.Name()); !strings.Contains(string(logged), "cannot reach a member") {
			t.Errorf("a member that is alone has logged:\n%s", logged)
		}

		startTogether(g, 5, func(number int, o *cluster.Options) {
			o.Bootstrap, o.Seeds, o.Addresses.Peer = false, []string{"moved:5"}, "moved:"+strconv.Itoa(number)
		})
		if got := expectOneCluster(t, g, 5); got != name {
			t.Fatalf("the cluster was %s, and is %s", name, got)
		}
		for _, m := range g.Member(1).Node.Status().Members {
			if !strings.HasPrefix(m.PeerAddress, "moved:") {
				t.Errorf("member %d is still at %s", m.ID, m.PeerAddress)
			}
		}
	})
}

func TestTheSecretChangesOneMemberAtATime(t *testing.T) {
	withGrid(t, 0, "", func(t *testing.T, g *clustertest.Grid) {
		launch := func(number int, secret, previous string) *clustertest.Launch {
			return g.Launch(number, func(o *cluster.Options) { o.Seams.Plaintext, o.Secret, o.PreviousSecret = false, secret, previous })
		}
		for number := 1; number <= 3; number++ {
			launch(number, "old", "").Wait()
		}
		g.Settle()
		for _, previous := range []string{"old", ""} {
			for number := 1; number <= 3; number++ {
				g.Stop(number)
				launch(number, "new", previous).Wait()
				expectOneCluster(t, g, 3)
			}
		}
		if err := launch(4, "old", "").Err(); !errors.Is(err, peer.ErrSecret) {
			t.Errorf("the old secret gave %v", err)
		}
	})
}

func TestLosingAZoneLosesNoMajority(t *testing.T) {
	withGrid(t, 0, "--placement spread", func(t *testing.T, g *clustertest.Grid) {
		traits := func(number int) topology.Traits {
			return topology.Traits{Zone: []string{"a", "a", "b", "c"}[number-1], Version: "1.2." + strconv.Itoa(number)}
		}
		// The last gets its zone by a restart.
		startTogether(g, 4, func(number int, o *cluster.Options) { o.Traits = traits(min(number, 3)) })
		g.Stop(4)
		g.Launch(4, func(o *cluster.Options) { o.Traits = traits(4) }).Wait()
		time.Sleep(time.Second)
		g.Settle()
		c := g.Member(4).Connect()
		c.Do("HELLO", "3")
		for _, m := range c.Do("GRID.MEMBERS").Items {
			number, _ := strconv.Atoi(strings.TrimPrefix(string(m.Items[3].Text), "main:"))
			if got := (topology.Traits{Zone: string(m.Items[13].Text), Version: string(m.Items[15].Text)}); got != traits(number) {
				t.Errorf("GRID.MEMBERS has %s", commandtest.Render(m))
			}
		}
		g.Stop(1)
		g.Stop(2)
		time.Sleep(3 * time.Second)
		fill(t, c, 300)
		c.Expect("DBSIZE", "300")
	})
}
