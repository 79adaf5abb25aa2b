package tenant

import (
	"container/list"
	"math"
	"math/rand/v2"
	"sort"
	"strconv"
	"testing"

	"gridis/store"
)

// A cache reads a key, and on a miss loads it.
type cache func(id int) (hit bool)

// load is reads whose popularity follows Zipf's law.
type load struct {
	scanLength int  // of every period, the keys that are read once and never again
	shifts     bool // other keys are popular in the second half
}

// hitRatio is over the second half, and leaves out the scans.
func (l load) hitRatio(read cache) float64 {
	const keys, reads, period = 50_000, 240_000, 30_000
	cumulative, sum := make([]float64, keys), 0.0
	for rank := range cumulative {
		sum += math.Pow(float64(rank+1), -0.99)
		cumulative[rank] = sum
	}
	random, hits, counted := rand.New(rand.NewPCG(1, 2)), 0, 0
	for i := range reads {
		if i%period < l.scanLength {
			read(2*keys + i)
			continue
		}
		id, late := sort.SearchFloat64s(cumulative, random.Float64()*sum), i >= reads/2
		if late && l.shifts {
			id += keys
		}
		hit := read(id)
		if late {
			counted++
			if hit {
				hits++
			}
		}
	}
	return float64(hits) / float64(counted)
}

// exactLRU is what sampling approaches as the samples grow.
func exactLRU(capacity int) cache {
	order, places := list.New(), map[int]*list.Element{}
	return func(id int) bool {
		if place := places[id]; place != nil {
			order.MoveToFront(place)
			return true
		}
		places[id] = order.PushFront(id)
		if order.Len() > capacity {
			delete(places, order.Remove(order.Back()).(int))
		}
		return false
	}
}

// sampledLFU keeps logarithmic counts as Redis's manual describes them, and evicts the lowest of 16 where Redis samples 5.
func sampledLFU(capacity int) cache {
	random, counts, ids := rand.New(rand.NewPCG(3, 4)), map[int]int{}, []int{}
	return func(id int) bool {
		if count, hit := counts[id]; hit {
			if random.IntN(10*count+1) == 0 {
				counts[id]++
			}
			return true
		}
		counts[id] = 0
		if len(ids) < capacity {
			ids = append(ids, id)
			return false
		}
		victim := random.IntN(capacity)
		for range 15 {
			if other := random.IntN(capacity); counts[ids[other]] < counts[ids[victim]] {
				victim = other
			}
		}
		delete(counts, ids[victim])
		ids[victim] = id
		return false
	}
}

func TestHitRatioIsAboveTheClassicPolicies(t *testing.T) {
	rivals := map[store.Policy]func(int) cache{store.AllKeysLRU: exactLRU, store.AllKeysLFU: sampledLFU}
	for name, l := range map[string]load{"zipf": {}, "scans": {scanLength: 8000}, "shift": {shifts: true}} {
		for policy, rival := range rivals {
			t.Run(name+"/"+policy.String(), func(t *testing.T) {
				c := newWorld(t).tenant("t", 2<<20, policy)
				ours := l.hitRatio(func(id int) bool {
					key := strconv.Itoa(id)
					hit := c.get(key)
					if !hit {
						c.mustPut(key, 400, 0)
					}
					return hit
				})
				// The rival holds as many keys as would fit with nothing spent on ghosts.
				theirs := l.hitRatio(rival(c.keys() * 103 / 100))
				t.Logf("%.4f against %.4f", ours, theirs)
				if ours <= theirs {
					t.Fail()
				}
			})
		}
	}
}
