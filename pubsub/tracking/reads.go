package tracking

import (
	"math"

	"gridis/store"
)

// A read that follows some of its transaction's changes is remembered after
// them, or they would cancel it, and with NOLOOP do so in silence.
type read struct {
	key   string
	after int
}

// A transaction whose reads take more than this has its client drop everything instead.
const maxReadBytes = 4 << 20

func (t *Tracker) postpone(key []byte, after int) {
	const overhead = 32
	t.readBytes += overhead + len(key)
	if t.readBytes > maxReadBytes {
		return
	}
	// A rollback may have taken away changes that earlier reads followed.
	for i := len(t.reads) - 1; i >= 0 && t.reads[i].after > after; i-- {
		t.reads[i].after = after
	}
	t.reads = append(t.reads, read{string(key), after})
}

// HasReads reports whether the tracker, which may be nil, needs a Read even if its transaction has no changes left.
func (t *Tracker) HasReads() bool { return t != nil && t.readBytes > 0 }

// rememberReads takes up those of a tracker, which may be nil, that came after no more than so many changes.
func (t *Table) rememberReads(tracker *Tracker, changes int) {
	for ; tracker != nil && len(tracker.reads) > 0 && tracker.reads[0].after <= changes; tracker.reads = tracker.reads[1:] {
		t.remember(tracker, tracker.reads[0].key)
	}
}

func (t *Table) finishReads(tracker *Tracker, commit *store.Commit) {
	if !tracker.HasReads() {
		return
	}
	t.rememberReads(tracker, math.MaxInt)
	if tracker.readBytes > maxReadBytes {
		tracker.listener.Invalidate(nil, commit)
	}
	tracker.reads, tracker.readBytes = nil, 0
}
