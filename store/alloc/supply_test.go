//go:build linux && !race

package alloc

import (
	"math/rand/v2"
	"testing"
)

func residentPages() (count int) {
	pages.mu.Lock()
	defer pages.mu.Unlock()
	for _, c := range pages.byAddress {
		count += residentBytes(c.memory) / pageBytes
	}
	return count
}

func TestMemoryStaysDenseAndIsAllGivenBack(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	var account Usage
	heaps := []*Heap{New(&account), New(&account), New(&account)}
	tables := make([]Ref, len(heaps))
	for step := range 300_000 {
		i := step % len(heaps)
		heaps[i].Copy(make([]byte, 100))
		if random.IntN(300) == 0 { // a table is rebuilt, and leaves a gap
			old := tables[i]
			tables[i] = heaps[i].Copy(make([]byte, 20_000+random.IntN(50_000)))
			if old != 0 {
				heaps[i].Free(old)
			}
		}
	}
	Trim()
	for range pages.byAddress {
		Collapse()
	}
	filled := 0
	for _, c := range pages.byAddress {
		if c.free.count()*pageBytes <= maxCollapseGrowthBytes {
			filled++
		}
	}
	if chunks := int(account.Held / chunkBytes); filled < chunks-1 {
		t.Errorf("%d chunks' worth of slabs have filled only %d", chunks, filled)
	}
	if resident := int64(residentPages() * pageBytes); resident > account.Held*103/100 {
		t.Errorf("%d bytes are resident, for slabs of %d", resident, account.Held)
	}
	for _, h := range heaps {
		h.Release()
	}
	Shrink()
	if resident := residentPages(); resident != 0 || pages.warmPages != 0 {
		t.Errorf("%d pages stay resident, and %d are thought to", resident, pages.warmPages)
	}
}
