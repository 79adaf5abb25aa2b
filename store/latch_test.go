package store

import (
	"math/bits"
	"reflect"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

func TestLatchExcludesThroughSleepsAndInterrupts(t *testing.T) {
	var l latch
	l.init()
	closed := make(chan struct{})
	close(closed)
	var workers sync.WaitGroup
	var total int
	var taken [6]int
	for w := range taken {
		workers.Go(func() {
			for i := range 300 {
				interrupt := map[bool]chan struct{}{true: closed}[(i+w)%3 == 0]
				if !l.tryLock() && !l.wait(interrupt, func() {}) {
					continue
				}
				before := total
				if i%50 == 0 {
					time.Sleep(200 * time.Microsecond)
				}
				total, taken[w] = before+1, taken[w]+1
				l.unlock()
			}
		})
	}
	workers.Wait()
	for _, n := range taken {
		total -= n
	}
	if total != 0 || l.state.Load() != 0 || l.hasLine() || len(l.freed) != 0 {
		t.Errorf("%d updates lost, and the state is %b", -total, l.state.Load())
	}
}

func TestLatchGoesToAClaimantBeforeItsLastHolder(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var l latch
		l.init()
		l.tryLock()
		go l.wait(nil, nil)
		synctest.Wait()
		if !l.unlock() || l.tryLock() {
			t.Error("the holder was not told of the sleeper, or overtook it")
		}
	})
}

// watchedPacer counts how often its transaction has detached.
type watchedPacer struct {
	clock
	detached atomic.Int32
}

func (p *watchedPacer) Detach() { p.detached.Add(1) }

func TestOnlyALongWaitForAShardDetaches(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := New(Options{})
		holder := s.NewTx(new(clock))
		wait := func() *watchedPacer {
			p := new(watchedPacer)
			go s.NewTx(p).run(1, func() {})
			synctest.Wait()
			return p
		}
		for range 2 { // the second time shows that a stall is forgotten
			_ = holder.Lock(1, nil)
			first := wait()
			if first.detached.Load() != 0 {
				t.Error("a waiter detached at once, which starts one more contender")
			}
			time.Sleep(2 * patience)
			if second := wait(); first.detached.Load() == 0 || second.detached.Load() == 0 {
				t.Error("a waiter holds up its loop behind a long transaction")
			}
			holder.Unlock()
			synctest.Wait()
		}
	})
}

func TestAShardFillsTwoCacheLines(t *testing.T) {
	if size := reflect.TypeFor[shard]().Size(); bits.UintSize == 64 && size != 128 {
		t.Errorf("it has %d bytes", size)
	}
}
