package store

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"strings"
	"sync"
	"testing"
)

// clock is a Pacer whose time the test sets.
type clock struct{ now int64 }

func (c *clock) Now() int64 { return c.now }
func (*clock) Detach()      {}
func (*clock) Pace()        {}

func (tx *Tx) run(shards Shards, work func()) {
	_ = tx.Lock(shards, nil)
	work()
	tx.Commit()
	tx.Unlock()
}

// Each writer has keys of its own, and a map that they must agree with, but all share shards, tables and slabs.
func TestConcurrentWritersAgreeWithMaps(t *testing.T) {
	s := New(Options{})
	defer s.Close()
	models := make([]map[string]string, 4)
	var writers sync.WaitGroup
	for w := range models {
		writers.Go(func() { models[w] = writeAtRandom(t, s, uint64(w)) })
	}
	writers.Wait()

	want, got := map[string]string{}, map[string]string{}
	for _, model := range models {
		maps.Copy(want, model)
	}
	tx := s.NewTx(new(clock))
	tx.run(AllShards, func() {
		for cursor, first := Cursor(0), true; cursor != 0 || first; first = false {
			cursor = tx.Scan(cursor, 100, func(e *Entry) { got[string(e.Key())] = string(e.Bytes()) })
		}
		tx.Flush(0)
		if tx.Usage().Held != 0 {
			t.Errorf("an empty store has %+v", tx.Usage())
		}
	})
	if !maps.Equal(got, want) {
		t.Errorf("a scan found %d keys, and not the %d written", len(got), len(want))
	}
}

func writeAtRandom(t *testing.T, s *Store, writer uint64) map[string]string {
	random, tx, model := rand.New(rand.NewPCG(writer, 0)), s.NewTx(new(clock)), map[string]string{}
	anyKey := func() string { return fmt.Sprintf("{%d}%d:%d", random.IntN(3), writer, random.IntN(2000)) }
	for step := 0; step < 20_000 && !t.Failed(); step++ {
		a, b := anyKey(), anyKey()
		value := strings.Repeat(string(rune('a'+step%26)), 1+random.IntN(50+step/40))
		s.Prefetch(0, []Place{s.Place([]byte(a)), s.Place([]byte(b))})
		tx.run(ShardOf([]byte(a))|ShardOf([]byte(b)), func() {
			e, other := tx.Find([]byte(a)), tx.Find([]byte(b))
			if string(e.Bytes()) != model[a] {
				t.Errorf("%s is %q, want %q", a, e.Bytes(), model[a])
			}
			switch choice := random.IntN(8); {
			case choice < 3:
				e.Put([]byte(value), 0)
				model[a] = value
			case choice == 3:
				e.Patch(len(model[a]), []byte(value))
				model[a] += value
			case choice == 4 && a != b && e.Exists():
				e.MoveTo(&other)
				model[b] = model[a]
				delete(model, a)
			case choice == 5:
				savepoint := tx.Savepoint()
				e.Patch(1, []byte(value))
				other.Delete()
				tx.Rollback(savepoint)
			case choice == 6:
				tx.CompactSome(int(e.shardIndex))
			default:
				e.Delete()
				delete(model, a)
			}
		})
	}
	return model
}

func TestKeysExpireWithoutBeingRead(t *testing.T) {
	const keys = 10_000
	s, now := New(Options{}), new(clock)
	defer s.Close()
	tx := s.NewTx(now)
	tx.run(AllShards, func() {
		for i := range keys {
			e := tx.Find(fmt.Append(nil, i))
			e.Put(nil, int64(1+i))
		}
	})
	for now.now = 1; now.now <= keys+1; now.now += 500 {
		tx.run(AllShards, func() {
			if s.Due(now.now) {
				s.BeginExpiry()
				for shard := 0; shard < ShardCount; {
					if !tx.ExpireSome(shard) {
						shard++
					}
				}
			}
			if left := tx.Size(0).Keys; left != keys+1-int(now.now) {
				t.Errorf("%d keys are left at %d", left, now.now)
			}
		})
	}
}

func TestSlotsAreRedisClusters(t *testing.T) {
	for key, want := range map[string]int{"": 0, "123456789": 12739, "foo": 12182, "a{foo}b{c}": 12182, "{}foo": 9500} {
		if got := Slot([]byte(key)); got != want {
			t.Errorf("Slot(%q) = %d, want %d", key, got, want)
		}
	}
}
