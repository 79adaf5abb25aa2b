package tenant

import (
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"gridis/internal/skew"
	"gridis/store"
	"gridis/store/alloc"
	"gridis/store/ledger"
)

const (
	expiryPeriod     = 25 * time.Millisecond
	compactionPeriod = 500 * time.Millisecond
)

// maintenance expires and evicts keys, compacts slabs and builds indexes in the background. Each job gets a goroutine
// only while it lasts, so a tenant that holds its locks delays no other.
type maintenance struct {
	registry *Registry
	quit     chan struct{}
	running  sync.WaitGroup
}

func startMaintenance(r *Registry) *maintenance {
	m := &maintenance{registry: r, quit: make(chan struct{})}
	m.running.Go(m.run)
	m.running.Go(m.tidyPages)
	return m
}

func (m *maintenance) stop() {
	close(m.quit)
	m.running.Wait()
}

func (m *maintenance) run() {
	expiry, compaction := time.NewTicker(expiryPeriod), time.NewTicker(compactionPeriod)
	defer expiry.Stop()
	defer compaction.Stop()
	for {
		select {
		case now := <-expiry.C:
			millis := m.registry.options.Clock.Wall(now).UnixMilli()
			for _, t := range m.registry.All() {
				if t.Store.Due(millis) && !t.Pause.Active() {
					m.start(&t.expiring, func() { m.expire(t) })
				}
				if due := t.lapsing(millis); due != 0 {
					m.start(&t.lapses, func() { m.lapse(t, due) })
				}
				t.timeOverLimit(now)
				if t.mustEvict() {
					m.start(&t.evicting, func() { m.evict(t) })
				}
				if t.Keysets.Unbuilt() != 0 && !t.FarOverMemory() {
					m.start(&t.indexing, func() { m.index(t) })
				}
			}
		case now := <-compaction.C:
			for _, t := range m.registry.All() {
				t.Cursors.Expire(func(index string) bool { return t.Keysets.SearchIndex(index) != nil })
				t.Watches.expire(now)
				t.PeakMemory(t.UsedMemory()) // UsedMemory also charges the pool for the tenant's overhead
				if t.Store.Fragmented() != 0 {
					m.start(&t.compacting, func() { m.compact(t) })
				}
			}
		case <-m.quit:
			return
		}
	}
}

// start runs a job on a goroutine of its own, unless it is still running from the last time.
func (m *maintenance) start(running *atomic.Bool, job func()) {
	if running.CompareAndSwap(false, true) {
		m.running.Go(func() {
			defer running.Store(false)
			job()
		})
	}
}

// tidyPages gives back freed memory, and makes huge pages a few at a time, so that no client waits for many.
func (m *maintenance) tidyPages() {
	const collapsePeriod = 25 * time.Millisecond
	trim := time.NewTicker(compactionPeriod)
	defer trim.Stop()
	var next <-chan time.Time
	for {
		select {
		case <-trim.C:
			alloc.Trim()
		case <-next:
		case <-m.quit:
			return
		}
		if alloc.Collapse() {
			next = time.After(collapsePeriod)
		}
	}
}

func (m *maintenance) expire(t *Tenant) {
	began := time.Now()
	defer t.Stats.Update(0, func(totals *Totals) { totals.Expiring += time.Since(began) })
	t.Store.BeginExpiry()
	paused := false
	step := func(tx *store.Tx, shard int) (more bool) {
		paused = paused || t.Pause.Active()
		return !paused && tx.ExpireSome(shard)
	}
	if !m.inSteps(t, store.AllShards, step) || paused {
		t.Store.PostponeExpiry()
	}
}

// lapsing is the shards in which a claim, or a reply that ONCE has kept, is to end.
func (t *Tenant) lapsing(now int64) store.Shards {
	if t.Pause.Active() {
		return 0
	}
	return (t.Keysets.ClaimsDue(now) | t.Replies.Due(now)) & t.Store.Led()
}

func (m *maintenance) lapse(t *Tenant, shards store.Shards) {
	forget := func(r ledger.Record) ledger.Record { return ledger.Record{Name: r.Name} }
	m.inSteps(t, shards, func(tx *store.Tx, shard int) (more bool) {
		return t.Keysets.LapseClaims(tx, shard) || t.Replies.LapseSome(tx, shard, forget)
	})
}

func (m *maintenance) evict(t *Tenant) {
	tx := t.NewTx(Background{m.registry.options.Clock})
	for n := 1; t.mustEvict() && tx.evictOwn(t.mustEvict) == nil; n++ {
		if n%1024 == 0 && !m.yield() {
			return
		}
	}
}

// yield lets others run, and reports false if it is time to stop.
func (m *maintenance) yield() bool {
	select {
	case <-m.quit:
		return false
	default:
		runtime.Gosched()
		return true
	}
}

func (m *maintenance) compact(t *Tenant) {
	m.inSteps(t, t.Store.Fragmented(), (*store.Tx).CompactSome)
}

func (m *maintenance) index(t *Tenant) {
	// A build that outgrows the tenant's memory waits for room. Queries do without the index meanwhile.
	m.inSteps(t, t.Keysets.Unbuilt(), func(tx *store.Tx, shard int) bool { return !t.FarOverMemory() && t.Keysets.BuildSome(tx, shard) })
}

// inSteps calls step on each shard in turn, one short transaction at a time, until none has more to do. It
// reports whether it finished.
func (m *maintenance) inSteps(t *Tenant, shards store.Shards, step func(*store.Tx, int) (more bool)) bool {
	tx := t.NewTx(Background{m.registry.options.Clock})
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
		if !m.yield() {
			return false
		}
	}
	return true
}

// Background is the store.Pacer of a goroutine that has nothing else to do.
type Background struct{ Clock *skew.Clock }

// Now implements store.Pacer.
func (b Background) Now() int64 { return b.Clock.Now().UnixMilli() }

// Detach implements store.Pacer.
func (Background) Detach() {}

// Pace implements store.Pacer.
func (Background) Pace() {}
