package tenant

import (
	"fmt"
	"maps"
	"runtime"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"gridis/store"
	"gridis/tenant/acl"
)

// definitionLog keeps the definitions of one tenant.
type definitionLog struct{ changes []store.Change }

func (*definitionLog) Recording() bool { return true }

func (l *definitionLog) Append(_ *store.Tx, changes []store.Change) *store.Commit {
	for _, c := range changes {
		l.changes = append(l.changes, store.Change{Field: slices.Clone(c.Field), Key: slices.Clone(c.Key), Value: slices.Clone(c.Value)})
	}
	return nil
}

func TestTenantsComeBackFromTheirRecords(t *testing.T) {
	log := new(definitionLog)
	w := newLoggedWorld(t, log)
	w.tenant("kept", 1<<20, store.AllKeysLFU)
	dropped := w.tenant("dropped", 0, store.NoEviction)
	w.operate(func(tx *store.Tx) error {
		w.SetProfile(tx, w.Find("kept"), Profile{MaxOps: 5, Placement: Spread})
		return w.Drop(tx, dropped.Tenant)
	})

	replayed, loaded := newWorld(t), newWorld(t)
	for _, c := range log.changes {
		replayed.operate(func(tx *store.Tx) error { return replayed.Restore(tx, string(c.Key), c.Value) })
	}
	for name, value := range w.Stored() {
		loaded.operate(func(tx *store.Tx) error { return loaded.Restore(tx, name, value) })
	}
	for _, again := range []world{replayed, loaded} {
		if !maps.EqualFunc(maps.Collect(again.Stored()), maps.Collect(w.Stored()), slices.Equal) {
			t.Errorf("got %q, want %q", maps.Collect(again.Stored()), maps.Collect(w.Stored()))
		}
		for _, was := range w.All() {
			if again.Find(was.Name).NewTx(Background{}).Seed() != was.NewTx(Background{}).Seed() {
				t.Errorf("%s has another seed", was.Name)
			}
		}
		if kept := again.Find("kept"); kept.Store.Policy() != store.AllKeysLFU || !kept.DefaultUser().Rights().Accepts(acl.Hash([]byte("secret"))) {
			t.Error("the tenant has lost its policy or its password")
		}
		if number := again.tenant("dropped", 0, store.NoEviction).Number(); number <= dropped.Number() {
			t.Errorf("number %d was used before", number)
		}
	}
}

type conn struct {
	Conn
	killed bool
}

func (c *conn) Kill() { c.killed = true }

func TestADroppedTenantIsFreedOnceItsClientsHaveLeft(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w, m := newWorld(t), new(conn)
		c := w.tenant("t", 0, store.NoEviction)
		_ = c.Join(m)
		w.operate(func(tx *store.Tx) error { return w.Drop(tx, c.Tenant) })
		if err := c.Join(new(conn)); !m.killed || err != ErrDropped {
			t.Errorf("the connection was killed: %t; another's login gave %v", m.killed, err)
		}
		synctest.Wait()
		c.mustPut("by a command that was under way", 100_000, 0)
		c.Leave(m)
		synctest.Wait()
		if keys := c.keys(); keys != 0 {
			t.Errorf("%d keys are left", keys)
		}
	})
}

func TestAnEmptyTenantCostsWhatItIsCharged(t *testing.T) {
	const tenants = 1000
	heapBytes := func() int64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return int64(stats.HeapAlloc)
	}
	w, before := newWorld(t), heapBytes()
	for i := range tenants {
		w.tenant(fmt.Sprint(i), 0, store.NoEviction)
	}
	each := (heapBytes() - before) / tenants
	t.Logf("%d bytes each", each)
	if each > 2*baseBytes {
		t.Fail()
	}
}

func TestThrottleKeepsToItsRate(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		for _, rate := range []int64{10, 1000, 100_000} {
			th := Throttle{began: time.Now()}
			th.setRate(rate)
			time.Sleep(time.Hour) // saves up no more than the burst
			start := time.Now()
			for range 3*rate + 1 {
				time.Sleep(th.Reserve())
			}
			if took, want := time.Since(start), 3*time.Second-burst; took > want || took < want-time.Millisecond {
				t.Errorf("3 seconds' worth at %d a second took %v", rate, took)
			}
		}
	})
}
