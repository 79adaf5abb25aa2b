package table

import "gridis/store/alloc"

// Sweep visits the elements of the next region from cursor on that may hold a
// deadline, and returns the cursor to go on from: zero after the last. It corrects the
// region's bound, so the time of a lap follows the number of deadlines, not of elements.
func (d *Deadlines) Sweep(t *Table, cursor uint32, deadline func(alloc.Ref) int64, visit func(Slot)) uint32 {
	if d.bounds == nil {
		return 0
	}
	regions := len(d.bounds) / 2
	node := d.nextBounded(regions + int(uint64(cursor)*uint64(regions)>>32))
	if node == 0 {
		return 0
	}
	width := 1 << 32 / uint64(regions)
	first := uint64(node-regions) * width
	var buffer [2 * maxRegionCount]Slot
	slots := buffer[:0]
	for slot := range t.From(uint32(first)) {
		if uint64(slot.Hash()) >= first+width {
			break
		}
		t.heap.Prefetch(slot.Ref())
		slots = append(slots, slot)
	}
	bound := int64(Never)
	for _, slot := range slots {
		bound = min(bound, deadline(slot.Ref()))
		visit(slot)
	}
	for d.bounds[node] = bound; node > 1; node /= 2 {
		d.bounds[node/2] = min(d.bounds[node], d.bounds[node^1])
	}
	return uint32(first + width)
}

// nextBounded returns the first region from node on whose bound is not Never, or 0.
func (d *Deadlines) nextBounded(node int) int {
	for d.bounds[node] == Never {
		for node%2 == 1 {
			node /= 2
		}
		if node == 0 {
			return 0
		}
		node++
	}
	for node < len(d.bounds)/2 {
		node *= 2
		if d.bounds[node] == Never {
			node++
		}
	}
	return node
}
