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
