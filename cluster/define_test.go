package cluster_test

import (
	"strconv"
	"testing"
	"testing/synctest"
	"time"

	"gridis/cluster/clustertest"
	"gridis/command/commandtest"
	"gridis/store"
)

// The clock is real, because a fake one stands still while a script runs.
func TestAnEndlessScriptDoesNotHoldUpTheDefinitions(t *testing.T) {
	g := clustertest.Start(t, 2, "--placement", "spread", "--busy-reply-threshold", "0", "--cluster-request-time", "30000")
	definer := g.Member(int(g.Member(1).Node.Definer()))
	other := g.Member(3 - int(definer.Node.Self()))
	key := 0
	for !other.Engine.Tenants.Default().Store.Led().Covers(store.ShardOf([]byte(strconv.Itoa(key)))) {
		key++
	}
	hog, c := other.Connect(), definer.Connect()
	hog.Send("EVAL", "redis.call('SET', KEYS[1], 1) while true do end", "1", strconv.Itoa(key))
	for len(other.Engine.Tenants.Default().Lua.Scripts.Heard()) == 0 { // it is compiled under its locks
		time.Sleep(time.Millisecond)
	}

	c.Expect(`PROCESSOR.DEPLOY p "return 1"`, "1")
	if got := commandtest.Render(hog.Receive()); !commandtest.Matches("-ERR script stopped and rolled back, because it was holding up…", got) {
		t.Errorf("the script gave %s", got)
	}
	c.Expect("EXISTS "+strconv.Itoa(key), "0")
}

func TestADefinitionReturnsOnlyOnceEveryPartitionHasItsStamp(t *testing.T) {
	withGrid(t, 3, "", func(t *testing.T, g *clustertest.Grid) {
		definer := g.Member(int(g.Member(1).Node.Definer()))
		definer.Connect().Expect(`PROCESSOR.DEPLOY p "return 1"`, "1")
		index, err := definer.Node.DefineWithLateCallback()
		if err != nil {
			t.Fatal(err)
		}
		synctest.Wait() // for the leaders to apply what they have committed
		for number, p := range definer.Node.Status().Partitions {
			if stamp := g.Member(int(p.Leader)).Node.Generation(number); stamp < index {
				t.Fatalf("partition %d is stamped %d, and the change is at %d", number, stamp, index)
			}
		}
	})
}

func TestAQueryThroughAMemberThatIsBehindKnowsTheLatestKeyset(t *testing.T) {
	withGrid(t, 3, "--placement spread", func(t *testing.T, g *clustertest.Grid) {
		definer := int(g.Member(1).Node.Definer())
		behind := g.Member(definer%3 + 1)
		c, asker := g.Member(definer).Connect(), behind.Connect()
		c.Expect("HSET k:1 n 1", "1")
		release := behind.Node.DelayProposals()
		time.Sleep(5 * time.Second) // for the others to take over
		c.Expect("KEYSET.CREATE ks k:<id>", "+OK")
		asker.Send("KEYSET.QBE", "ks", "ALL")
		time.Sleep(100 * time.Millisecond)
		release()
		expectPush(t, asker, `["k:1"]`)
	})
}
