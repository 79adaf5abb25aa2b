package backlog

import (
	"sync/atomic"

	"gridis/store"
)

// Holder is a tenant's place for its Backlog. With none, it costs a transaction one load.
type Holder struct{ current atomic.Pointer[Backlog] }

// Current is nil if there is none.
func (h *Holder) Current() *Backlog {
	b := h.current.Load()
	if b != nil && b.hasEnded() {
		h.current.CompareAndSwap(b, nil)
		return nil
	}
	return b
}

// Open starts one unless there is one. It needs every shard locked, so that no transaction is under way that records too little.
func (h *Holder) Open(options func() Options) *Backlog {
	b := h.Current()
	if b == nil {
		b = start(options())
		h.current.Store(b)
	}
	return b
}

// Read takes a transaction that has just committed, and still holds its locks.
func (h *Holder) Read(tx *store.Tx, changes []store.Change, commit *store.Commit) {
	if b := h.Current(); b != nil {
		b.add(tx, changes, commit)
	}
}

// End ends the current one, if any.
func (h *Holder) End() {
	if b := h.Current(); b != nil {
		b.End()
	}
}
