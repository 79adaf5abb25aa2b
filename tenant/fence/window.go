package fence

// A Window keeps some keys for one caller's pipelined requests, which are about to run on several members at once.
//
// Its requests begin only once every member has opened its window. So whoever sees the effect of one and then
// asks for the key of another waits until that has run too, and they seem to have run in order, at one moment.
// Its opener must first wait for those who hold its shards. A transaction that is past the fences on one member could
// otherwise miss a request there, and go on to see a later one on another.
type Window struct{ reads, writes *Fence }

// OpenWindow never waits, and so cannot deadlock. It returns nil if any of the keys is in demand.
func (t *Table) OpenWindow(reads, writes Footprint) *Window {
	w := &Window{newFence(readWindow, reads, 0), newFence(writeWindow, writes, 0)}
	w.reads.window, w.writes.window = w, w
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.youngest(reads, func(f *Fence) bool { return f.kind != readWindow }) != nil || t.youngest(writes, func(*Fence) bool { return true }) != nil {
		return nil
	}
	t.add(w.reads)
	t.add(w.writes)
	return w
}

// CloseWindow lifts a window's fences.
func (t *Table) CloseWindow(w *Window) {
	t.Lift(w.reads)
	t.Lift(w.writes)
}
