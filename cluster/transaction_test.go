package cluster_test

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"gridis/cluster"
	"gridis/cluster/clustertest"
	"gridis/cluster/txn"
	"gridis/command/commandtest"
	"gridis/resp"
	"gridis/store"
	"gridis/store/replay"
)

const transfer = "redis.call('DECRBY', KEYS[1], 1) return redis.call('INCRBY', KEYS[2], 1)"

// launchWithCommitHook starts three members, whose coordinators call committing before each step.
func launchWithCommitHook(g *clustertest.Grid, committing func(txn.Action)) {
	for number := 1; number <= 3; number++ {
		g.Launch(number, func(o *cluster.Options) { o.Seams.Committing = committing }).Wait()
	}
	g.Settle()
}

func TestATransactionWhoseMemberIsCutOffIsFinishedOrUndone(t *testing.T) {
	for _, step := range []txn.Action{txn.Prepare, txn.Decide, txn.Apply} {
		for victim := 1; victim <= 2; victim++ {
			t.Run(fmt.Sprint(step, victim), func(t *testing.T) {
				withGrid(t, 0, "--placement spread", func(t *testing.T, g *clustertest.Grid) { cutOffBefore(t, g, step, victim) })
			})
		}
	}
}

// cutOffBefore has member 1 coordinate a transfer to member 2, and asks member 3 what became of it.
func cutOffBefore(t *testing.T, g *clustertest.Grid, step txn.Action, victim int) {
	var armed atomic.Bool
	launchWithCommitHook(g, func(next txn.Action) {
		if next == step && armed.Swap(false) {
			g.Isolate(victim)
		}
	})
	c, witness := g.Member(1).Connect(), g.Member(3).Connect()
	from, to, other := keyLedBy(g.Member(1), "a"), keyLedBy(g.Member(2), "b"), keyLedBy(g.Member(3), "c")
	armed.Store(true)
	began := time.Now()
	c.Send("EVAL", transfer, "2", from, to)
	time.Sleep(10 * time.Millisecond)
	witness.Expect("INCR "+other, "1")
	if armed.Load() || time.Since(began) > 100*time.Millisecond {
		t.Fatalf("the step was not reached, or other keys were held up for %v", time.Since(began))
	}
	seen := commandtest.Render(mustDo(t, witness, "MGET", from, to))
	if time.Since(began) > 5*time.Second {
		t.Errorf("the keys were fenced for %v", time.Since(began))
	}
	reply, _ := c.ReceiveWithin(time.Minute)
	g.Isolate(0)
	g.Settle()
	const undone, done = "[nil, nil]", `["-1", "1"]`
	final := commandtest.Render(mustDo(t, witness, "MGET", from, to))
	switch code := resp.Error(reply.Text).Code(); {
	case seen != undone && seen != done, final != undone && final != done, seen == done && final != done:
		t.Errorf("the keys were %s, and then %s", seen, final)
	case reply.N == 1 && final != done, code == "CLUSTERDOWN" && final != undone, step == txn.Apply && reply.N != 1:
		t.Errorf("the reply was %s, and the keys are %s", commandtest.Render(reply), final)
	}
	time.Sleep(2 * time.Second)
	for number := 1; number <= 3; number++ {
		if intents, decisions := g.Member(number).Engine.Tenants.Default().Intents.Contents(); len(intents)+len(decisions) > 0 {
			t.Errorf("member %d still has %d intents and %d decisions", number, len(intents), len(decisions))
		}
	}
}

func TestAProcessorsWaitForAnotherMembersLocksIsNotItsTime(t *testing.T) {
	withGrid(t, 0, "--placement spread", func(_ *testing.T, g *clustertest.Grid) {
		var armed atomic.Bool
		launchWithCommitHook(g, func(txn.Action) {
			if armed.Swap(false) {
				time.Sleep(2 * time.Second) // with its locks held
			}
		})
		c, holder := g.Member(1).Connect(), g.Member(2).Connect()
		own, held, other := keyLedBy(g.Member(1), "a"), keyLedBy(g.Member(2), "b"), keyLedBy(g.Member(3), "c")
		c.Expect(`PROCESSOR.DEPLOY p "return redis.call('INCR', ARGV[1])"`, "1")
		armed.Store(true)
		holder.Send("EVAL", transfer, "2", other, held)
		time.Sleep(10 * time.Millisecond)
		c.Expect("INVOKE.TX p 1 "+own+" "+held, "2")
	})
}

// ONCE learns that it runs a script only on the way, and its coordinator then needs a lock of its own.
func TestATryThatEndsBeforeItsScriptBeginsTakesNoneOfItsTime(t *testing.T) {
	withGrid(t, 3, "--placement spread", func(t *testing.T, g *clustertest.Grid) {
		coordinator := g.Member(1)
		c, key := coordinator.Connect(), keyLedBy(g.Member(2), "a")
		c.Expect(`PROCESSOR.DEPLOY p "return redis.call('INCR', KEYS[1])"`, "1")
		for _, count := range []string{"1", "2"} { // the first script of a connection, and a later one
			tx := coordinator.Engine.Tenants.Default().Store.NewTx(replay.Pacer{})
			if err := tx.Lock(store.AllShards, nil); err != nil {
				t.Fatal(err)
			}
			time.AfterFunc(100*time.Millisecond, func() { tx.Unlock() })
			c.Expect("ONCE "+keyLedBy(g.Member(3), "token"+count)+" INVOKE.TX p 1 "+key, count)
			time.Sleep(2 * time.Second)
		}
	})
}

// The reply does not wait for the step Apply, so the caller's next transaction may find its session on that member still at it.
func TestATransactionHoldsNoLocksWhileItWaitsBehindTheLastOnesSteps(t *testing.T) {
	withGrid(t, 0, "--placement spread", func(t *testing.T, g *clustertest.Grid) {
		var beforeApply atomic.Pointer[func()]
		launchWithCommitHook(g, func(next txn.Action) {
			if next == txn.Apply && beforeApply.Load() != nil {
				(*beforeApply.Swap(nil))()
			}
		})
		c, earlier, later := g.Member(3).Connect(), keyLedBy(g.Member(2), "a"), keyLedBy(g.Member(3), "b")
		outOfOrder := []string{"EVAL", "redis.call('INCR', ARGV[1]) return redis.call('INCR', ARGV[2])", "0", later, earlier}

		// Another transaction takes both shards, in the right order.
		first := g.Member(2).Engine.Tenants.Default().Store.NewTx(replay.Pacer{})
		second := g.Member(3).Engine.Tenants.Default().Store.NewTx(replay.Pacer{})
		beforeApply.Store(new(func() { _ = first.Lock(store.ShardOf([]byte(earlier)), nil) }))
		mustDo(t, c, outOfOrder...)
		c.Send(outOfOrder...)
		time.Sleep(10 * time.Millisecond)
		patience, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
		defer cancel()
		if err := second.Lock(store.ShardOf([]byte(later)), patience.Done()); err != nil {
			t.Error("the two transactions wait for each other")
		} else {
			second.Unlock()
		}
		first.Unlock()
		expectPush(t, c, "2")
	})
}

func TestAWideTransactionIsNotStarvedByNarrowOnes(t *testing.T) {
	withGrid(t, 3, "--placement spread", func(t *testing.T, g *clustertest.Grid) {
		keys := []string{keyLedBy(g.Member(1), "a"), keyLedBy(g.Member(2), "b"), keyLedBy(g.Member(3), "c")}
		var stop atomic.Bool
		var clients sync.WaitGroup
		var transfers atomic.Int64
		for i := range 6 {
			c := g.Member(1 + i%3).Connect()
			clients.Go(func() {
				for !stop.Load() {
					mustDo(t, c, "EVAL", transfer, "2", keys[i%3], keys[(i+1+i/3)%3])
					transfers.Add(1)
				}
			})
		}
		c := g.Member(3).Connect()
		for range 20 {
			before := transfers.Load()
			c.Expect(`EVAL "local sum = 0 for _, k in ipairs(redis.call('KEYS', '*')) do sum = sum + redis.call('INCRBY', k, 0) end return sum" 0`, "0")
			if passed := transfers.Load() - before; passed > 200 {
				t.Errorf("%d transfers went first", passed)
			}
		}
		stop.Store(true)
		clients.Wait()
	})
}

func TestAPipelinesWritesShowInOrder(t *testing.T) {
	for _, flags := range []string{"", "--near-cache 1mb"} {
		t.Run(flags, func(t *testing.T) {
			withGrid(t, 3, "--placement spread "+flags, func(t *testing.T, g *clustertest.Grid) {
				first, second := keyLedBy(g.Member(2), "a"), keyLedBy(g.Member(3), "b")
				writer, reader := g.Member(1).Connect(), g.Member(3).Connect()
				g.Delay(1, 2, 20*time.Millisecond)
				for round := range 3 {
					n := strconv.Itoa(round)
					var w resp.Writer
					w.Strings("SET", first, n)
					w.Strings("SET", second, n)
					if _, err := writer.Write(w.Bytes()); err != nil {
						t.Fatal(err)
					}
					for string(reader.Do("GET", second).Text) != n {
						reader.Do("GET", first) // so that a near cache has it
						time.Sleep(time.Millisecond)
					}
					reader.Expect("GET "+first, strconv.Quote(n))
					expectPush(t, writer, "+OK")
					expectPush(t, writer, "+OK")
				}
			})
		})
	}
}

func TestMovingAnElementCopiesNoCollection(t *testing.T) {
	withGrid(t, 3, "--placement spread --slowlog-log-slower-than 0", func(t *testing.T, g *clustertest.Grid) {
		c, from, to := g.Member(1).Connect(), keyLedBy(g.Member(1), "a"), keyLedBy(g.Member(2), "b")
		for range 20 {
			mustDo(t, c, "RPUSH", from, strings.Repeat("x", 100<<10), "small")
			mustDo(t, c, "RPUSH", to, strings.Repeat("y", 100<<10))
		}
		time.Sleep(time.Second)
		before := g.SentBytes()
		c.Expect("LMOVE "+from+" "+to+" RIGHT RIGHT", `"small"`)
		c.Expect("SLOWLOG GET 1", `…"RIGHT", "... (across 2 partitions)"]…`)
		c.Expect("LINDEX "+to+" 20", `"small"`)
		c.Expect("TENANT.INFO", `…"cross_partition_transactions", 1, …]`)
		if sent := g.SentBytes() - before; sent > 50<<10 {
			t.Errorf("the members sent %d bytes", sent)
		}
	})
}

func TestAPipelineDoesNotOvertakeATransactionThatIsUnderWay(t *testing.T) {
	withGrid(t, 3, "--placement spread", func(t *testing.T, g *clustertest.Grid) {
		const readBoth = "return {redis.call('STRLEN', ARGV[1]), redis.call('STRLEN', ARGV[2])}"
		first, second := keyLedBy(g.Member(2), "a"), keyLedBy(g.Member(3), "b")
		reader, writer := g.Member(1).Connect(), g.Member(3).Connect()
		g.Delay(1, 2, 5*time.Millisecond)
		for wait := range 20 {
			// A script that has strayed before would lock all shards at once.
			reader.Send("EVAL", readBoth+" --"+strconv.Itoa(wait), "0", first, second)
			time.Sleep(time.Duration(wait) * 2 * time.Millisecond)
			if _, err := fmt.Fprintf(writer, "APPEND %s x\r\nAPPEND %s x\r\n", first, second); err != nil {
				t.Fatal(err)
			}
			if lengths := reader.Receive().Items; lengths[0].N < lengths[1].N {
				t.Errorf("the script saw %d writes to the first key, and %d to the second", lengths[0].N, lengths[1].N)
			}
			writer.Receive()
			writer.Receive()
		}
	})
}

func TestABulkCommandWaitsOutASlowCommit(t *testing.T) {
	withGrid(t, 0, "--placement spread", func(t *testing.T, g *clustertest.Grid) {
		g.Launch(1, func(o *cluster.Options) {
			o.Seams.Committing = func(next txn.Action) {
				if next == txn.Decide {
					time.Sleep(2 * time.Second)
				}
			}
		}).Wait()
		g.Settle()
		c, slow := g.Member(1).Connect(), g.Member(1).Connect()
		for i := range 100 {
			mustDo(t, c, "SET", "k:"+strconv.Itoa(i), "0")
		}
		mustDo(t, c, "PROCESSOR.DEPLOY", "mark", "entry:setvalue('1')")
		slow.Send("MSET", store.Tag(30)+"a", "v", store.Tag(31)+"b", "v")
		time.Sleep(10 * time.Millisecond)
		if processed := mustDo(t, c, "INVOKE.ALL", "mark", "k:<id>", "ALL").Items[1].N; processed != 100 {
			t.Errorf("%d entries were processed", processed)
		}
		expectPush(t, slow, "+OK")
	})
}
