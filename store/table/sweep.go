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
	var buffer [2 * maxRegionCount]Slot
	slots, next := d.appendRegion(buffer[:0], t, node)
	bound := int64(Never)
	for _, slot := range slots {
		bound = min(bound, deadline(slot.Ref()))
		visit(slot)
	}
	d.setBound(node, bound)
	return next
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
