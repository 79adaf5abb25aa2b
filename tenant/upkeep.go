package tenant

import (
	"runtime"
	"sync"
	"time"

	"gridis/store"
	"gridis/store/alloc"
)

const (
	expiryPeriod     = 25 * time.Millisecond
	compactionPeriod = 500 * time.Millisecond
)

// upkeep does the work that no command asks for. Each piece gets a goroutine
// only while it lasts, so a tenant that holds its locks delays no other.
type upkeep struct {
	registry *Registry
	quit     chan struct{}
	running  sync.WaitGroup
}

func startUpkeep(r *Registry) *upkeep {
	u := &upkeep{registry: r, quit: make(chan struct{})}
	u.running.Go(u.run)
	return u
}

func (u *upkeep) stop() {
	close(u.quit)
	u.running.Wait()
}

func (u *upkeep) run() {
	expiry, compaction := time.NewTicker(expiryPeriod), time.NewTicker(compactionPeriod)
	defer expiry.Stop()
	defer compaction.Stop()
	for {
		select {
		case now := <-expiry.C:
			for _, t := range u.registry.All() {
				if t.Store.Due(now.UnixMilli()) && !t.Pause.Active() && t.expiring.TryLock() {
					u.running.Go(func() { u.expire(t) })
				}
				if t.owesMemory() && t.evicting.TryLock() {
					u.running.Go(func() { u.evict(t) })
				}
				if t.Keysets.Unbuilt() != 0 && t.indexing.TryLock() {
					u.running.Go(func() { u.index(t) })
				}
			}
		case <-compaction.C:
			alloc.Trim()
			for _, t := range u.registry.All() {
				t.PeakMemory(t.UsedMemory()) // which also tells the pool of what has grown beside the keys
				if t.Store.Fragmented() != 0 && t.compacting.TryLock() {
					u.running.Go(func() { u.compact(t) })
				}
			}
		case <-u.quit:
			return
		}
	}
}

func (u *upkeep) expire(t *Tenant) {
	defer t.expiring.Unlock()
	t.Store.BeginExpiry()
	paused := false
	step := func(tx *store.Tx, shard int) (more bool) {
		paused = paused || t.Pause.Active()
		return !paused && tx.ExpireSome(shard)
	}
	if !u.inSteps(t, store.AllShards, step) || paused {
		t.Store.PostponeExpiry()
	}
}

func (u *upkeep) evict(t *Tenant) {
	defer t.evicting.Unlock()
	tx := t.NewTx(Background{})
	for n := 1; t.owesMemory() && tx.evict() == nil; n++ {
		if n%1024 == 0 && !u.yield() {
			return
		}
	}
}

// yield lets others run, and reports false if it is time to stop.
func (u *upkeep) yield() bool {
	select {
	case <-u.quit:
		return false
	default:
		runtime.Gosched()
		return true
	}
}

func (u *upkeep) compact(t *Tenant) {
	defer t.compacting.Unlock()
	u.inSteps(t, t.Store.Fragmented(), (*store.Tx).CompactSome)
}

func (u *upkeep) index(t *Tenant) {
	defer t.indexing.Unlock()
	u.inSteps(t, t.Keysets.Unbuilt(), t.Keysets.BuildSome)
}

// inSteps takes turns round the shards, one short transaction at a time, and reports whether it finished.
func (u *upkeep) inSteps(t *Tenant, shards store.Shards, step func(*store.Tx, int) (more bool)) bool {
	tx := t.NewTx(Background{})
	for shards != 0 {
		for i := range shards.All() {
			err := tx.Run(1<<i, func() {
				if !step(tx.Tx, i) {
					shards &^= 1 << i
				}
			})
			if err != nil {
				return false
			}
		}
		if !u.yield() {
			return false
		}
	}
	return true
}

// Background is the store.Host of a goroutine that has nothing else to do.
type Background struct{}

// Now implements store.Host.
func (Background) Now() int64 { return time.Now().UnixMilli() }

// Detach implements store.Host.
func (Background) Detach() {}

// Pace implements store.Host.
func (Background) Pace() {}
