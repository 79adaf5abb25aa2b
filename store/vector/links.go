package vector

import (
	"slices"

	"gridis/store/alloc"
)

// MaxLinks is the room that a node has in a layer.
func (o Options) MaxLinks(layer int) int {
	if layer == 0 {
		return 2 * o.M
	}
	return o.M
}

// layerOffset is where a layer starts in a node's cell.
func (g *Graph) layerOffset(layer int) int {
	offset := (g.pointBytes + 3) &^ 3
	if layer == 0 || g.options.M == 0 {
		return offset
	}
	return offset + 4*(layer+(layer+1)*g.options.M)
}

func (g *Graph) layerBytes(id uint32, layer int) []byte {
	return g.heap.Bytes(g.cells[id])[g.layerOffset(layer):g.layerOffset(layer+1)]
}

// slots is a node's count of links in a layer, and then the room for them.
func (g *Graph) slots(id uint32, layer int) []uint32 {
	return alloc.View[uint32](g.layerBytes(id, layer))
}

// Links are a node's neighbours in a layer up to its Level, in order of ID. They are good until the graph next changes.
func (g *Graph) Links(id uint32, layer int) []uint32 {
	if g.options.M == 0 {
		return nil
	}
	slots := g.slots(id, layer)
	return slots[1 : 1+slots[0]]
}

func (g *Graph) linked(a, b uint32, layer int) bool {
	_, found := slices.BinarySearch(g.Links(a, layer), b)
	return found
}

func (g *Graph) hasRoom(id uint32, layer int) bool {
	return len(g.Links(id, layer)) < g.options.MaxLinks(layer)
}

// Edit makes or cuts one link. Edits repeat or reverse a change without computing any distance.
type Edit struct {
	A, B  uint32
	Layer uint8
	Cut   bool
}

// Inverse is the edit that undoes this one.
func (e Edit) Inverse() Edit {
	e.Cut = !e.Cut
	return e
}

// Apply makes an edit at each end that exists. So a copy that has only some of the nodes so far can follow its source.
func (g *Graph) Apply(e Edit) {
	g.applyAt(e.A, e.B, e)
	g.applyAt(e.B, e.A, e)
}

func (g *Graph) applyAt(id, other uint32, e Edit) {
	if !g.Has(id) {
		return
	}
	slots := g.slots(id, int(e.Layer))
	links := slots[1 : 1+slots[0]]
	switch at, found := slices.BinarySearch(links, other); {
	case e.Cut && found:
		copy(links[at:], links[at+1:])
		slots[0]--
	case !e.Cut && !found:
		links = links[:len(links)+1]
		copy(links[at+1:], links[at:])
		links[at] = other
		slots[0]++
	}
}
