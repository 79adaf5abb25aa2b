package tenant

import (
	"fmt"
	"math/rand/v2"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"gridis/store"
)

const farOff = 4_000_000_000_000

func (c *client) fill(prefix string, count, bytes int, deadline int64) {
	for i := range count {
		c.mustPut(fmt.Sprint(prefix, i), bytes, deadline)
	}
}

func (c *client) left(prefix string, count int) (n int) {
	for i := range count {
		if c.has(fmt.Sprint(prefix, i)) {
			n++
		}
	}
	return n
}

func (c *client) expectLeft(prefix string, count, least, most int) {
	c.t.Helper()
	if n := c.left(prefix, count); n < least || n > most {
		c.t.Errorf("%d of the %d keys %s* are left, want %d to %d", n, count, prefix, least, most)
	}
}

func TestEveryPolicyKeepsToTheLimit(t *testing.T) {
	const limit = 1 << 20
	for policy := store.AllKeysLRU; policy <= store.VolatileTTL; policy++ {
		c := newWorld(t).tenant("t", limit, policy)
		c.fill("kept", 2000, 100, 0)
		c.fill("k", 20_000, 100, farOff)
		var exact int64
		_ = c.tx.Run(store.AllShards, func() { exact = c.tx.Usage().Used + c.OverheadBytes() })
		if used := c.UsedMemory(); used < exact || used > exact+exact/100 || exact < limit*95/100 || exact > limit*101/100 {
			t.Errorf("%v: %d bytes are used and %d counted, under a limit of %d", policy, exact, used, limit)
		}
		if policy >= store.VolatileLRU {
			c.expectLeft("kept", 2000, 2000, 2000)
		}
	}
}

func TestVolatilePoliciesFindTheLastDeadlineAndThenRefuse(t *testing.T) {
	c := newWorld(t).tenant("t", 4<<20, store.VolatileLRU)
	c.fill("brief", 50, 100, farOff)
	for i := 0; c.put(fmt.Sprint("k", i), 100, 0) == nil; i++ {
		if i > 100_000 {
			t.Fatal("no write was refused")
		}
	}
	c.expectLeft("brief", 50, 0, 0)
	c.expectLeft("k", 20_000, 20_000, 20_000)
}

// Few large keys, and keys that share a hash tag, must be ranked against those of other shards.
func TestUsedKeysOutliveIdleOnes(t *testing.T) {
	for _, policy := range []store.Policy{store.AllKeysLRU, store.AllKeysLFU} {
		for _, shape := range []struct {
			used         string
			count, bytes int
		}{{"used", 2000, 200}, {"{tag}", 2000, 200}, {"used", 10, 40_000}} {
			c := newWorld(t).tenant("t", 1400<<10, policy)
			c.fill(shape.used, shape.count, shape.bytes, 0)
			c.fill("idle", shape.count, shape.bytes, 0)
			c.now += 10_000
			for i := range shape.count {
				c.get(fmt.Sprint(shape.used, i))
			}
			c.fill("new", 2*shape.count, shape.bytes, 0)
			c.expectLeft(shape.used, shape.count, shape.count-shape.count/12, shape.count) // counts fade by chance
			if policy == store.AllKeysLRU {
				c.expectLeft("idle", shape.count, 0, shape.count/2)
			}
		}
	}
}

func TestReadsDoNotSaveKeysFromLRM(t *testing.T) {
	c := newWorld(t).tenant("t", 1<<20, store.AllKeysLRM)
	c.fill("read", 2000, 200, 0)
	c.fill("written", 2000, 200, 0)
	c.now += 10_000
	for i := range 2000 {
		c.get(fmt.Sprint("read", i))
	}
	c.fill("written", 2000, 200, 0)
	c.fill("new", 1500, 200, 0)
	c.expectLeft("written", 2000, 2000, 2000)
	c.expectLeft("read", 2000, 0, 1200)
}

func TestVolatileTTLTakesTheSoonest(t *testing.T) {
	c := newWorld(t).tenant("t", 1<<20, store.VolatileTTL)
	c.fill("late", 2000, 200, farOff+1)
	c.fill("soon", 2000, 200, farOff)
	c.fill("new", 1200, 200, 0)
	c.expectLeft("late", 2000, 1990, 2000)
	c.expectLeft("soon", 2000, 0, 1500)
}

func TestWritesEvictOnlyTheirTenantsKeys(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := newWorld(t)
		w.SetMaxMemory(4 << 20)
		reserved, quiet, busy := w.tenant("a", 2<<20, store.AllKeysLRU), w.tenant("b", 0, store.AllKeysLRU), w.tenant("c", 0, store.AllKeysLRU)
		quiet.fill("k", 1000, 1000, 0)
		busy.fill("k", 10_000, 1000, 0)
		reserved.fill("k", 1500, 1000, 0)
		quiet.tx.Trim()
		time.Sleep(time.Second)
		quiet.expectLeft("k", 1000, 1000, 1000)
		reserved.expectLeft("k", 1500, 1500, 1500)
		busy.expectLeft("k", 10_000, 700, 1000)

		// A smaller pool takes the same part from all who share it, whether or not they are in use.
		w.SetMaxMemory(3 << 20)
		time.Sleep(time.Second)
		quiet.expectLeft("k", 1000, 400, 600)
		busy.expectLeft("k", 10_000, 300, 500)
		reserved.expectLeft("k", 1500, 1500, 1500)
	})
}

func TestATenantKeepsItsShareOfAPoolThatAnotherHasFilled(t *testing.T) {
	w := newWorld(t)
	w.SetMaxMemory(4 << 20)
	cache, queue := w.tenant("cache", 0, store.AllKeysLRU), w.tenant("queue", 0, store.NoEviction)
	for i := 0; queue.put(fmt.Sprint(i), 10_000, 0) == nil; i++ {
	}
	cache.fill("k", 1000, 1000, 0)
	cache.expectLeft("k", 1000, 180, 240) // a sixteenth of the pool
	w.operate(func(tx *store.Tx) error { return w.Drop(tx, queue.Tenant) })
	cache.fill("k", 1000, 1000, 0)
	cache.expectLeft("k", 1000, 1000, 1000)
}

func TestKeysAreKeptIfLosingThemWouldNotHelp(t *testing.T) {
	cache := newWorld(t).tenant("cache", 1<<20, store.AllKeysLRU)
	cache.fill("k", 10, 100, 0)
	if err := cache.tx.MakeRoomFor(1 << 20); err != ErrOutOfMemory {
		t.Errorf("making room for all of the limit gave %v", err)
	}
	cache.expectLeft("k", 10, 10, 10)
}

// The fake clock never lets maintenance compact, so it is the writers who keep the limit true.
func TestSlabsStayNearTheLimitAsSizesShift(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const limit, fixed = 24 << 20, 6 << 20
		c, random, peak := newWorld(t).tenant("t", limit, store.AllKeysRandom), rand.New(rand.NewPCG(1, 1)), int64(0)
		for _, bytes := range []int{200, 3000, 500, 20_000, 1000} {
			for range 2 * limit / bytes {
				c.mustPut(fmt.Sprint(random.IntN(1e6)), bytes/2+random.IntN(bytes), 0)
				peak = max(peak, c.Store.Account().Held())
			}
		}
		t.Logf("at most %.2f times the limit", float64(peak)/limit)
		if peak > limit*5/4+fixed {
			t.Fail()
		}
	})
}

func TestWritersEvictSideBySide(t *testing.T) {
	const limit = 1 << 20
	first := newWorld(t).tenant("t", limit, store.AllKeysLFU)
	var writers sync.WaitGroup
	for writer := range 4 {
		writers.Go(func() {
			c := &client{Tenant: first.Tenant, t: t, now: first.now}
			c.tx = c.NewTx(c)
			c.tx.Select(writer % 2)
			for i := range 10_000 {
				if err := c.put(fmt.Sprint(writer, i), 100, 0); err != nil {
					t.Error(err)
					return
				}
			}
		})
	}
	writers.Wait()
	if used := first.UsedMemory(); used < limit*9/10 || used > limit*21/20 {
		t.Errorf("%d bytes are used under a limit of %d", used, limit)
	}
}
