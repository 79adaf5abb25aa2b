package alloc

import (
	"bytes"
	"math/rand/v2"
	"testing"
)

type liveCell struct {
	ref      Ref
	contents []byte
}

func TestHeapAgreesWithAModel(t *testing.T) {
	// The heaps run at once, because they share the supply of pages.
	for seed := range uint64(4) {
		t.Run("", func(t *testing.T) {
			t.Parallel()
			random := rand.New(rand.NewPCG(seed, 0))
			var account Usage
			h := New(&account)
			var cells []liveCell
			free := func(i int) {
				if c := cells[i]; !bytes.HasPrefix(h.Bytes(c.ref), c.contents) {
					t.Fatalf("a cell of %d bytes was overwritten", len(c.contents))
				}
				h.Free(cells[i].ref)
				cells[i], cells = cells[len(cells)-1], cells[:len(cells)-1]
			}
			for step := range 40_000 {
				if growing := step/10_000%2 == 0; len(cells) > 0 && (random.IntN(4) == 0) == growing {
					free(random.IntN(len(cells)))
				} else {
					size := 1 + random.IntN([]int{60, 60, 300, 3000}[random.IntN(4)])
					if random.IntN(2000) == 0 {
						size = random.IntN(2 << 20)
					}
					contents := bytes.Repeat([]byte{byte(step)}, size)
					cells = append(cells, liveCell{h.Copy(contents), contents})
				}
				if step%3000 == 0 && h.BeginCompaction() {
					for i := range cells {
						cells[i].ref = h.Relocate(cells[i].ref)
					}
					h.EndCompaction()
				}
			}
			for len(cells) > 0 {
				free(0)
			}
			if account.Used != 0 || account.Held != 0 {
				t.Errorf("an empty heap has %+v", account)
			}
		})
	}
}

func TestCompactionGivesBackSparseSlabs(t *testing.T) {
	var account Usage
	h := New(&account)
	defer h.Release()
	refs := make([]Ref, 100_000)
	for i := range refs {
		refs[i], _ = h.Alloc(64)
	}
	for i, ref := range refs {
		if i%10 != 0 {
			h.Free(ref)
		}
	}
	if !account.Fragmented || !h.BeginCompaction() {
		t.Fatalf("%+v is not seen as fragmented", account)
	}
	for i := 0; i < len(refs); i += 10 {
		h.Relocate(refs[i])
	}
	h.EndCompaction()
	if account.Held > account.Used*5/4 {
		t.Errorf("after compaction: %+v", account)
	}
}
