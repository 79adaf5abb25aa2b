package store

import (
	"sync"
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
				if !l.tryLock() && !l.wait(interrupt) {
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
		go l.wait(nil)
		synctest.Wait()
		if !l.unlock() || l.tryLock() {
			t.Error("the holder was not told of the sleeper, or overtook it")
		}
	})
}
