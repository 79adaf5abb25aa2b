package table

import (
	"encoding/binary"
	"fmt"
	"maps"
	"math/rand/v2"
	"testing"

	"gridis/store/alloc"
)

// numbers is a set of them in a Table, beside the plain map that it must agree with.
type numbers struct {
	Table
	t     *testing.T
	usage alloc.Usage
	model map[uint64]bool
	mask  uint32 // fewer bits make more hashes collide
}

func newNumbers(t *testing.T, mask uint32) *numbers {
	n := &numbers{t: t, model: map[uint64]bool{}, mask: mask}
	n.Table = New(alloc.New(&n.usage))
	return n
}

func (n *numbers) hash(key uint64) uint32 { return uint32(key*0x9e3779b97f4a7c15>>32) & n.mask }

func (n *numbers) keyOf(ref alloc.Ref) uint64 { return binary.LittleEndian.Uint64(n.heap.Bytes(ref)) }

func (n *numbers) set(key uint64, present bool) {
	ref := n.Find(n.hash(key), func(ref alloc.Ref) bool { return n.keyOf(ref) == key })
	switch {
	case (ref != 0) != n.model[key] || n.Len() != len(n.model):
		n.t.Fatalf("Find(%d) = %d, among %d of %d", key, ref, n.Len(), len(n.model))
	case present && ref == 0:
		n.Insert(n.hash(key), n.heap.Copy(binary.LittleEndian.AppendUint64(nil, key)))
		n.model[key] = true
	case !present && ref != 0:
		n.Remove(n.hash(key), ref)
		n.heap.Free(ref)
		delete(n.model, key)
	}
}

func TestScanVisitsOnceThroughGrowthAndDeletion(t *testing.T) {
	for seed, keys := range []uint64{10, 300, 5000, 60_000, 60_000} {
		t.Run(fmt.Sprint(keys), func(t *testing.T) {
			random := rand.New(rand.NewPCG(uint64(seed), 0))
			n := newNumbers(t, []uint32{0xffffffff, 0xfffc0000}[seed%2])
			for _, presentPercent := range []int{95, 50, 0, 95, 2} {
				throughout, visits := maps.Clone(n.model), map[uint64]int{}
				for cursor, first := uint32(0), true; cursor != 0 || first; first = false {
					cursor = n.Scan(cursor, 1+int(keys)/40, func(slot Slot) { visits[n.keyOf(slot.Ref())]++ })
					for range 1 + keys/8 {
						key, present := random.Uint64N(keys), random.IntN(100) < presentPercent
						n.set(key, present)
						if !present {
							delete(throughout, key)
						}
					}
				}
				for key := range throughout {
					if visits[key] != 1 {
						t.Fatalf("%d was visited %d times", key, visits[key])
					}
				}
				for range keys {
					n.set(random.Uint64N(keys), random.IntN(100) < presentPercent)
				}
			}
			for key := range keys {
				n.set(key, false)
			}
			if n.usage.Held != 0 {
				t.Errorf("an empty table holds %d bytes", n.usage.Held)
			}
		})
	}
}

func TestDeadlinesYieldExactlyWhatIsDue(t *testing.T) {
	const keys = 20_000
	n, random := newNumbers(t, 0xffffffff), rand.New(rand.NewPCG(1, 0))
	var deadlines Deadlines
	dueAt := map[uint64]int64{}
	for now := range int64(150) {
		for i := 0; now < 40 && i < 1000; i++ {
			key := random.Uint64N(keys)
			n.set(key, true)
			dueAt[key] = now + random.Int64N(100)
			deadlines.Note(&n.Table, n.hash(key), dueAt[key])
		}
		for deadlines.Earliest() < now {
			for _, slot := range deadlines.TakeDue(nil, &n.Table, now, func(ref alloc.Ref) int64 { return dueAt[n.keyOf(ref)] }) {
				n.set(n.keyOf(slot.Ref()), false)
			}
		}
		for key, at := range dueAt {
			if n.model[key] != (at >= now) {
				t.Fatalf("at %d, an element that is due at %d has presence %v", now, at, n.model[key])
			}
		}
	}
}
