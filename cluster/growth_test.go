package cluster_test

import (
	"slices"
	"strconv"
	"testing"
	"time"

	"gridis/cluster"
	"gridis/cluster/clustertest"
	"gridis/cluster/topology"
	"gridis/store"
)

func TestATenantSpreadsOnlyWhenItMustAndBeforeItIsFull(t *testing.T) {
	for _, policy := range []string{"noeviction", "allkeys-lru"} {
		t.Run(policy, func(t *testing.T) {
			withGrid(t, 6, "--maxmemory 8mb --maxmemory-policy "+policy, func(t *testing.T, g *clustertest.Grid) {
				const steps, keysPerStep = 24, 500 // one and a half times a member's memory
				m := g.Member(4)
				c := m.Connect()
				for step := range steps {
					if refused := setMany(t, c, strconv.Itoa(step)+":", keysPerStep); refused > 0 {
						t.Fatalf("step %d had %d writes refused", step, refused)
					}
					time.Sleep(50 * time.Millisecond)
					if partitions := m.Node.Moves(m.Engine.Tenants.Default()).Partitions; step < steps/4 && partitions != 1 {
						t.Fatalf("it is in %d partitions at step %d", partitions, step)
					}
				}
				c.Expect("DBSIZE", strconv.Itoa(steps*keysPerStep))
			})
		})
	}
}

// grow runs the rules for spreading and for placing replicas, with no servers, while one tenant's shards grow alike. It
// returns how many shards each member holds when the first is full.
func grow(members int) (held []int) {
	const limit = 1 << 30
	layout, usage := new(topology.Topology), &topology.Usage{Limits: map[uint64]int64{}}
	for i := range members {
		m, _ := layout.Admit(strconv.Itoa(i), topology.Addresses{}, topology.Traits{})
		layout.Balance()
		usage.Limits[m.ID] = limit
	}
	var placement store.Placement
	for shardBytes := int64(limit / 64); ; shardBytes += shardBytes / 50 {
		sizeOf := func(shards store.Shards) int64 { return shardBytes * int64(shards.Len()) }
		held = make([]int, members)
		for i := range usage.Sizes {
			usage.Sizes[i] = sizeOf(placement.ShardsIn(1 << i))
			for _, id := range layout.Groups[i].Replicas {
				held[id-1] += placement.ShardsIn(1 << i).Len()
			}
		}
		if int64(slices.Max(held))*shardBytes > limit {
			return held
		}
		for from := range topology.Partitions {
			shards, to := cluster.PlanGrowth(layout, usage, from, slices.Collect(placement.ShardsIn(1<<from).All()), sizeOf)
			for i := range shards.All() {
				placement[i] = uint8(to)
			}
			usage.Sizes[from] -= sizeOf(shards)
			usage.Sizes[to] += sizeOf(shards)
		}
		layout.BalanceSizes(usage)
		layout.Balance()
	}
}

func TestAGrowingTenantGivesMembersEvenShares(t *testing.T) {
	t.Parallel()
	for _, members := range []int{3, 4, 5, 6, 9, 12, 16, 24, 30, 48} {
		held := grow(members)
		fewestPossible := (store.ShardCount*topology.ReplicationFactor + members - 1) / members
		t.Log(members, held)
		if slices.Max(held) > fewestPossible+1 || members == 30 && (slices.Max(held) != fewestPossible || slices.Min(held) < 2) {
			t.Errorf("%d members hold %v shards", members, held)
		}
	}
}
