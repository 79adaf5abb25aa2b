package stream

import (
	"math/rand/v2"
	"slices"
	"testing"

	"gridis/store/alloc"
)

func numbered(n int) key { return key{uint64(n >> 16), ID{uint64(n >> 4 & 0xfff), uint64(n & 15)}} }

func TestTreeKeepsOrderAndStaysDense(t *testing.T) {
	const count = 30_000 // three levels
	random := rand.New(rand.NewPCG(1, 2))
	rising := make([]int, count)
	for i := range rising {
		rising[i] = i
	}
	falling := slices.Clone(rising)
	slices.Reverse(falling)
	orders := map[string][]int{"rising": rising, "falling": falling, "shuffled": random.Perm(count)}

	for adding, added := range orders {
		for removing, removed := range orders {
			t.Run(adding+"/"+removing, func(t *testing.T) {
				var usage alloc.Usage
				tr := tree{heap: alloc.New(&usage), width: pendingWords}
				defer tr.heap.Release()
				present := make([]bool, count)
				for _, i := range added {
					tr.insert(numbered(4*i + 1))[keyWords], present[i] = uint64(i), true
				}
				checkTree(t, &tr, present)
				// The first pass leaves stragglers in every leaf.
				for _, stragglers := range []bool{false, true} {
					for _, i := range removed {
						if (i%20 == 0) == stragglers {
							tr.remove(numbered(4*i + 1))
							present[i] = false
						}
					}
					checkTree(t, &tr, present)
				}
			})
		}
	}
}

func checkTree(t *testing.T, tr *tree, present []bool) {
	t.Helper()
	value := func(r row) int {
		if r == nil {
			return -1
		}
		return int(r[keyWords])
	}
	previous, rows := -1, 0
	for i, there := range present {
		if got := value(tr.floor(numbered(4 * i))); got != previous {
			t.Fatalf("the row before %d is %d, want %d", i, got, previous)
		}
		if (tr.find(numbered(4*i+1)) != nil) != there {
			t.Fatalf("row %d is not found as it should be: present is %v", i, there)
		}
		if there {
			if got := value(tr.after(numbered(max(4*previous+1, 0)))); got != i {
				t.Fatalf("the row after %d is %d, want %d", previous, got, i)
			}
			previous, rows = i, rows+1
		}
	}
	if used := tr.heap.Usage().Used; tr.rows != rows || used > int64(4*8*pendingWords*rows) || used != int64(tr.nodes*nodeBytes) {
		t.Fatalf("%d rows are counted as %d, and take %d bytes in %d nodes", rows, tr.rows, used, tr.nodes)
	}
}
