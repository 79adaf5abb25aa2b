package scripting

import (
	"iter"
	"strconv"
	"sync/atomic"

	"gridis/store"
)

const flushSort = "script-flushes"

// flushes counts the calls of SCRIPT FLUSH, as a definition, so that each empties every member's cache.
type flushes struct {
	scripts *Scripts
	count   atomic.Int64
}

func (f *flushes) add(tx *store.Tx) {
	tx.Define(flushSort, "", strconv.AppendInt(nil, f.count.Add(1), 10))
}

func (f *flushes) Restore(_ *store.Tx, _ string, value []byte) error {
	count, _ := strconv.ParseInt(string(value), 10, 64) // none is 0
	f.count.Store(count)
	f.scripts.clearCache()
	return nil
}

func (f *flushes) Stored() iter.Seq2[string, []byte] {
	return func(yield func(string, []byte) bool) {
		if count := f.count.Load(); count > 0 {
			yield("", strconv.AppendInt(nil, count, 10))
		}
	}
}
