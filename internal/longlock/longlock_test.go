package longlock

import (
	"sync"
	"testing"
	"testing/synctest"
	"time"
)

func TestTimePassesWhileAWriterWaitsAndKeepsReadersOut(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var l RWMutex
		var users sync.WaitGroup
		began := time.Now()
		for i, step := range []struct {
			lock, unlock func()
			gotAt        time.Duration
		}{{l.RLock, l.RUnlock, 0}, {l.RLock, l.RUnlock, 0}, {l.Lock, l.Unlock, time.Second}, {l.RLock, l.RUnlock, 2 * time.Second}} {
			users.Go(func() {
				step.lock()
				defer step.unlock()
				if at := time.Since(began); at != step.gotAt {
					t.Errorf("user %d got the lock after %v", i, at)
				}
				time.Sleep(time.Second)
			})
			synctest.Wait()
			if l.TryLock() {
				t.Fatal("a lock that is held was taken")
			}
		}
		users.Wait()
		if !l.TryLock() {
			t.Error("a free lock was refused")
		}
	})
}
