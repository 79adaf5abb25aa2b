package cluster_test

import (
	"strconv"
	"testing"
	"testing/synctest"
	"time"

	"gridis/cluster"
	"gridis/cluster/clustertest"
	"gridis/engine"
	"gridis/store"
	"gridis/store/replay"
)

func TestALeaderThatIsStillLoadingGivesWay(t *testing.T) {
	withGrid(t, 3, "", func(t *testing.T, g *clustertest.Grid) {
		leader, other := leaderOf(g, 1)
		c := g.Member(other).Connect()
		c.Expect("SET k old", "+OK")
		release := g.Member(leader).Node.ReloadSlowly(0)
		defer release()
		synctest.Wait()
		began := time.Now()
		c.Expect("SET k new GET", `"old"`)
		if took := time.Since(began); took >= time.Second {
			t.Errorf("the write took %v, as long as an election", took)
		}
	})
}

// Until the definitions have loaded, the default tenant seems whole, and so all of it seems to be partition 0's.
func TestAPartitionWipesNothingBeforeTheDefinitionsHaveLoaded(t *testing.T) {
	withGrid(t, 0, "--placement spread", func(_ *testing.T, g *clustertest.Grid) {
		key := func(shard int) string { return store.Tag(shard) + "k" }
		m := g.StartFilling(1, func(e *engine.Engine) error {
			tx := e.Tenants.Default().Store.NewTx(replay.Pacer{})
			err := tx.Replay(store.AllShards, func() error {
				for shard := 1; shard < store.ShardCount; shard++ {
					replay.Apply(tx, &store.Change{Op: store.OpPut, Key: []byte(key(shard)), Value: []byte("v")})
				}
				return nil
			})
			go e.Saver.(*cluster.Node).Wipe(0)
			synctest.Wait()
			return err
		})
		m.Connect().Expect("DBSIZE", strconv.Itoa(store.ShardCount-1))
	})
}

func TestAReplicaThatLosesItsKeysAppliesNoMoreUntilItIsRebuilt(t *testing.T) {
	withGrid(t, 3, "", func(_ *testing.T, g *clustertest.Grid) {
		leader, other := leaderOf(g, 1)
		c := g.Member(leader).Connect()
		c.Expect("RPUSH list a b c", "3")
		time.Sleep(time.Second)
		g.Member(other).Node.TakeStoreDuring(func() { c.Expect("RPOP list", `"c"`) })
		time.Sleep(time.Second)
		moveLead(g, leader, other)
		g.Member(other).Connect().Expect("LRANGE list 0 -1", `["a", "b"]`)
	})
}

func TestAReplayLeavesNoKeysOfShardsThatHavePassedThrough(t *testing.T) {
	withGrid(t, 4, "", func(t *testing.T, g *clustertest.Grid) {
		var visited *clustertest.Member // it has no replica of the tenant's home
		for number := 1; number <= 4; number++ {
			if !g.Member(number).Node.HasReplica(0) {
				visited = g.Member(number)
			}
		}
		route := []int{0}
		for partition := 1; len(route) < 3; partition++ {
			if visited.Node.HasReplica(partition) {
				route = append(route, partition)
			}
		}
		const shard = 5
		c := visited.Connect()
		c.Expect("SET "+store.Tag(shard)+"k v", "+OK")
		for i, from := range route {
			leader := g.Member(int(visited.Node.Status().Partitions[from].Leader))
			if err := leader.Node.Move(1<<shard, from, route[(i+1)%len(route)]); err != nil {
				t.Fatal(err)
			}
		}
		visited.Node.Reload(route[1])
		time.Sleep(time.Second)
		if used := visited.Engine.Tenants.Default().Store.Account().UsedBy(1 << shard); used != 0 {
			t.Errorf("the shard takes %d bytes on a member that has no replica of it", used)
		}
		c.Expect("GET "+store.Tag(shard)+"k", `"v"`)
	})
}
