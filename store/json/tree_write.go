package json

import (
	"slices"

	"gridis/store/alloc"
	"gridis/store/pack"
)

// apply makes a splice in the deepest node on its way. If that is not its container, the item that holds it is packed anew.
func (t *tree) apply(s splice) {
	defer t.charge()
	container := t.value()
	for ; len(s.at) > 1; s = s.within() {
		name, inner := container.Item(s.at[0])
		if inner.node() == nil {
			var room [maxPackedBytes]byte
			item := room[:0]
			if container.Kind() == Object {
				item = pack.Append(item, name)
			}
			t.splice(container.node(), s.at[0], 1, 1, appendSpliced(item, inner, s.within()))
			return
		}
		container = inner
	}
	count, items := s.added.contents()
	t.splice(container.node(), s.at[0], s.removed, count, items)
}

// splice replaces some items of a node by count others.
func (t *tree) splice(n *node, position, removed, count int, items []byte) {
	n.length += count - removed
	if len(n.chunks) == 0 {
		n.chunks = t.newChunks(n, items)
		t.renumber(n.chunks, 0)
		return
	}
	first := t.locate(n, position)
	start, held := int(t.chunk(n.chunks[first]).start), t.itemsOf(n.chunks[first])
	offset := len(held) - len(skip(held, n.kind == Object, position-start))

	end := first + 1
	for left := t.cut(n, n.chunks[first], offset, removed); left > 0; end++ {
		left = t.cut(n, n.chunks[end], 0, left)
	}
	var few [4]chunkID
	chunks := t.insert(few[:0], n, n.chunks[first], offset, items)
	chunks = t.dropEmpty(append(chunks, n.chunks[first+1:end]...))
	n.chunks = slices.Replace(n.chunks, first, end, chunks...)
	if count != removed {
		chunks = n.chunks[first:]
	}
	t.renumber(chunks, start)
}

func (t *tree) renumber(chunks []chunkID, start int) {
	next := uint32(start)
	for _, id := range chunks {
		c := t.chunk(id)
		c.start, next = next, next+c.count
	}
}

func (t *tree) dropEmpty(chunks []chunkID) []chunkID {
	return slices.DeleteFunc(chunks, func(id chunkID) bool {
		empty := t.chunk(id).count == 0
		if empty {
			t.chunks.remove(uint32(id))
		}
		return empty
	})
}

// cut removes up to count items from an offset in a chunk, with all that they hold. It returns how many it lacked.
func (t *tree) cut(n *node, id chunkID, offset, count int) (left int) {
	items := t.itemsOf(id)[offset:]
	rest := items
	for ; count > 0 && len(rest) > 0; count-- {
		var name, data []byte
		name, data, rest = cutItem(rest, n.kind == Object)
		if n.kind == Object {
			t.names.Remove(t.hash(n, name), alloc.Ref(id))
		}
		if inner := (Value{data, t}).node(); inner != nil {
			t.removeNode(inner)
		}
		t.chunk(id).count--
	}
	t.resize(id, offset, len(items)-len(rest), 0)
	return count
}

func (t *tree) removeNode(n *node) {
	for _, id := range n.chunks {
		t.cut(n, id, 0, n.length)
		t.chunks.remove(uint32(id))
	}
	t.nodes.remove(n.id)
}

// insert puts items at an offset in a chunk. It adds that chunk to dst, and any that it had to make, in order.
func (t *tree) insert(dst []chunkID, n *node, id chunkID, offset int, items []byte) []chunkID {
	size := int(t.chunk(id).bytes)
	switch {
	case len(items) == 0 || size+len(items) <= 2*chunkBytes:
		t.put(n, id, offset, items)
		return append(dst, id)
	case offset == 0:
		return append(append(dst, t.newChunks(n, items)...), id)
	}
	dst = append(append(dst, id), t.newChunks(n, items)...)
	if offset < size {
		dst = append(dst, t.splitOff(n, id, offset))
	}
	return dst
}

// splitOff moves the items from an offset on to a new chunk.
func (t *tree) splitOff(n *node, id chunkID, offset int) chunkID {
	items := t.itemsOf(id)[offset:]
	tail := t.newChunk(n, items)
	for rest := items; n.kind == Object && len(rest) > 0; {
		var name []byte
		name, _, rest = cutItem(rest, true)
		t.names.Remove(t.hash(n, name), alloc.Ref(id))
	}
	t.chunk(id).count -= t.chunk(tail).count
	t.resize(id, offset, len(items), 0)
	return tail
}

// newChunks stores packed items, and makes a node of each large container among them.
func (t *tree) newChunks(n *node, items []byte) (chunks []chunkID) {
	var room [chunkBytes]byte
	pending := room[:0]
	flush := func(items []byte) {
		if len(items) > 0 {
			chunks = append(chunks, t.newChunk(n, items))
		}
	}
	for len(items) > 0 {
		_, data, rest := cutItem(items, n.kind == Object)
		item := items[:len(items)-len(rest)]
		if v := (Value{data: data}); needsNode(v) {
			item = t.appendNode(slices.Clone(item[:len(item)-len(data)]), v)
		}
		if len(pending)+len(item) > chunkBytes {
			flush(pending)
			pending = pending[:0]
		}
		if len(item) > chunkBytes {
			flush(item)
		} else {
			pending = append(pending, item...)
		}
		items = rest
	}
	flush(pending)
	return chunks
}

func needsNode(v Value) bool { return len(v.data) > maxPackedBytes && v.Kind().IsContainer() }

func (t *tree) newChunk(n *node, items []byte) chunkID {
	id := chunkID(t.chunks.add(chunk{node: n.id}))
	t.put(n, id, 0, items)
	return id
}

// put copies items to an offset in a chunk.
func (t *tree) put(n *node, id chunkID, offset int, items []byte) {
	copy(t.resize(id, offset, 0, len(items)), items)
	for len(items) > 0 {
		var name []byte
		name, _, items = cutItem(items, n.kind == Object)
		if n.kind == Object {
			t.names.Insert(t.hash(n, name), alloc.Ref(id))
		}
		t.chunk(id).count++
	}
}

// resize replaces removed bytes at an offset in a chunk by a gap of inserted bytes, which it returns.
func (t *tree) resize(id chunkID, offset, removed, inserted int) (gap []byte) {
	c := t.chunk(id)
	c.cell, gap = t.heap().Splice(c.cell, int(c.bytes), offset, removed, inserted)
	c.bytes = uint32(int(c.bytes) + inserted - removed)
	t.bytes += inserted - removed
	return gap
}
