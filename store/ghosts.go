package store

import (
	"encoding/binary"

	"gridis/store/alloc"
)

// ghosts remembers keys that were evicted, so that one that keeps coming back
// is not taken for new each time.
//
// It is a table of two-byte ghosts, 12 bits of a key's hash and a count of its
// uses, in hash order as the sweep is. A newer ghost wears an older one down, and
// then takes its place. Mistaking one key for another costs only a worse choice.
type ghosts struct{ cell alloc.Ref }

const (
	ghostBytes   = 2
	ghostUseBits = 4
	maxGhostUses = 1<<ghostUseBits - 1
)

// fit sizes the table for a space: a few ghosts for each key, within a small share of its memory.
func (g *ghosts) fit(heap *alloc.Heap, keys int) {
	const perKey, share = 4, 48
	want := min(keys*perKey*ghostBytes, int(heap.Usage().Used/share))
	if g.cell != 0 {
		if have := len(heap.Bytes(g.cell)); have/2 <= want && want <= 2*have {
			return
		}
		g.drop(heap)
	}
	if want >= 16 {
		var table []byte
		g.cell, table = heap.Alloc(want)
		clear(table)
	}
}

func (g *ghosts) drop(heap *alloc.Heap) {
	if g.cell != 0 {
		heap.Free(g.cell)
		g.cell = 0
	}
}

func (g *ghosts) relocate(heap *alloc.Heap) {
	if g.cell != 0 {
		g.cell = heap.Relocate(g.cell)
	}
}

func (g *ghosts) locate(heap *alloc.Heap, hash uint32) (place []byte, ghost, tag uint16) {
	table := heap.Bytes(g.cell)
	place = table[uint64(hash)*uint64(len(table)/ghostBytes)>>32*ghostBytes:]
	return place, binary.LittleEndian.Uint16(place), uint16(hash) << ghostUseBits
}

func (g *ghosts) remember(heap *alloc.Heap, hash uint32, uses int) {
	if g.cell == 0 {
		return
	}
	place, ghost, tag := g.locate(heap, hash)
	if int(ghost&maxGhostUses) > uses {
		ghost--
	} else {
		ghost = tag | uint16(min(uses, maxGhostUses))
	}
	binary.LittleEndian.PutUint16(place, ghost)
}

// recall returns, and forgets, how often a key was used before it was evicted. 0 is unknown.
func (g *ghosts) recall(heap *alloc.Heap, hash uint32) (uses int) {
	if g.cell == 0 {
		return 0
	}
	place, ghost, tag := g.locate(heap, hash)
	if ghost&^maxGhostUses != tag {
		return 0
	}
	binary.LittleEndian.PutUint16(place, 0)
	return int(ghost & maxGhostUses)
}
