package integration

import (
	"context"
	"errors"
	"flag"
	"sync"
	"testing"
	"time"

	"github.com/go-redsync/redsync/v4"
	"github.com/go-redsync/redsync/v4/redis/goredis/v9"
	"github.com/redis/go-redis/v9"
	"github.com/redis/rueidis"
	"github.com/redis/rueidis/rueidislock"
)

var withNode = flag.Bool("node", false, "also run libraries for Node.js, which need node on PATH and `npm ci` in bullmq/ and search/")

// onEachPlacement runs a test on a single node, through a member that does not lead the tenant's data, and on a spread tenant.
func onEachPlacement(t *testing.T, test func(*testing.T, *process)) {
	t.Parallel()
	t.Run("alone", func(t *testing.T) { test(t, start(t)) })
	t.Run("forwarded", func(t *testing.T) {
		g := startGrid(t, 3, "--requirepass", "")
		leader := do(t, g.nodes[0].operator, "GRID.PARTITIONS").Val().([]any)[0].(map[any]any)["leader"].(int64)
		test(t, g.nodes[leader%3].running.Load())
	})
	t.Run("spread", func(t *testing.T) {
		test(t, startGrid(t, 3, "--requirepass", "", "--placement", "spread").nodes[0].running.Load())
	})
}

func TestBullMQ(t *testing.T) {
	if !*withNode {
		t.Skip("needs -node")
	}
	onEachPlacement(t, func(t *testing.T, p *process) { runIn(t, "bullmq", "node", "check.js", p.address) })
}

// countUnderLock has several goroutines add to a counter in two steps, which only a lock makes safe.
func countUnderLock(t *testing.T, c *redis.Client, lock func() (unlock func(), err error)) {
	const workers, rounds = 4, 10
	expect(t, c.Set(t.Context(), "counter", 0, 0), "OK")
	var working sync.WaitGroup
	for range workers {
		working.Go(func() {
			for range rounds {
				unlock, err := lock()
				if err != nil {
					t.Error(err)
					return
				}
				n, _ := c.Get(t.Context(), "counter").Int()
				c.Set(t.Context(), "counter", n+1, 0)
				unlock()
			}
		})
	}
	working.Wait()
	if n, err := c.Get(t.Context(), "counter").Int(); n != workers*rounds {
		t.Fatalf("the counter is %d, %v", n, err)
	}
}

func TestRedsync(t *testing.T) { onEachPlacement(t, useRedsync) }

func useRedsync(t *testing.T, p *process) {
	c := p.client(t, redis.Options{})
	locks := redsync.New(goredis.NewPool(c))
	patient := []redsync.Option{redsync.WithExpiry(time.Minute), redsync.WithTries(1 << 20), redsync.WithRetryDelay(time.Millisecond)}

	holder, rival := locks.NewMutex("lock", patient...), locks.NewMutex("lock", patient...)
	if err := holder.Lock(); err != nil {
		t.Fatal(err)
	}
	if rival.TryLock() == nil {
		t.Fatal("the lock was taken twice")
	}
	if released, _ := rival.Unlock(); released {
		t.Fatal("the lock was released by another")
	}
	if extended, err := holder.Extend(); !extended {
		t.Fatalf("extending: %v", err)
	}
	if released, err := holder.Unlock(); !released {
		t.Fatalf("releasing: %v", err)
	}

	countUnderLock(t, c, func() (func(), error) {
		m := locks.NewMutex("lock", patient...)
		return func() { _, _ = m.Unlock() }, m.Lock()
	})
}

func TestRueidisLock(t *testing.T) { onEachPlacement(t, useRueidisLock) }

// Nothing waits in WithContext, and the holder has a locker to itself: after an attempt that fails,
// rueidislock can lose count of its waiters and never wake them, whichever server it talks to.
func useRueidisLock(t *testing.T, p *process) {
	newLocker := func() rueidislock.Locker {
		locks, err := rueidislock.NewLocker(rueidislock.LockerOption{
			ClientOption: rueidis.ClientOption{InitAddress: []string{p.address}},
			KeyMajority:  1, KeyValidity: time.Hour, TryNextAfter: time.Minute, NoLoopTracking: true,
		})
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(locks.Close)
		return locks
	}
	// The keys outlast this, so only an invalidation can tell a holder of a change.
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()

	c, holder, rival := p.client(t, redis.Options{}), newLocker(), newLocker()
	held, release, err := holder.TryWithContext(ctx, "lock")
	if err != nil {
		t.Fatal(err)
	}
	if _, _, err := rival.TryWithContext(ctx, "lock"); !errors.Is(err, rueidislock.ErrNotLocked) {
		t.Fatalf("a second attempt gave %v", err)
	}
	expect(t, c.Del(ctx, "rueidislock:0:lock"), 1)
	<-held.Done()
	if ctx.Err() != nil {
		t.Fatal("the holder did not hear that it lost the lock")
	}
	release()

	countUnderLock(t, c, func() (func(), error) {
		for ; ; time.Sleep(time.Millisecond) {
			if _, release, err := rival.TryWithContext(ctx, "lock"); !errors.Is(err, rueidislock.ErrNotLocked) {
				return release, err
			}
		}
	})
}
