// Package array is the array type: strings at indexes from 0 to MaxIndex, of which any may be empty.
//
// Only the elements that are set take room. They lie in order, in runs. A small array is one run in its key's
// record, after its cursor. A large one is a sorted list of chunks, each a run that starts from an index of its own.
package array

import (
	"encoding/binary"
	"iter"
	"math"

	"gridis/store"
)

// MaxIndex is the highest index, so that a length or a cursor can be one more.
const MaxIndex uint64 = math.MaxUint64 - 1

// Array is a key that holds an array, or nothing. Its values point into the store: see store.Entry.
type Array struct{ store.Entry }

// Open looks up an array.
func Open(tx *store.Tx, key []byte) (Array, error) {
	e, err := tx.Open(key, store.Array)
	return Array{e}, err
}

const cursorBytes = 8

// Cursor is the index at which the next insertion goes.
func (a *Array) Cursor() uint64 {
	if l := a.large(); l != nil {
		return l.cursor
	}
	if !a.Exists() {
		return 0
	}
	return binary.LittleEndian.Uint64(a.Bytes())
}

// Count is the number of elements that are set.
func (a *Array) Count() int {
	if l := a.large(); l != nil {
		return l.count
	}
	return a.packed().count()
}

// Len is one more than the highest index that is set, or 0.
func (a *Array) Len() uint64 {
	for index := range a.Range(MaxIndex, 0) {
		return index + 1
	}
	return 0
}

// Chunks is the number of runs that the array is kept in.
func (a *Array) Chunks() int {
	if l := a.large(); l != nil {
		return len(l.chunks)
	}
	return 1
}

// Get looks up an element.
func (a *Array) Get(index uint64) (value []byte, found bool) {
	a.Tx().Work(1)
	if l := a.large(); l != nil {
		return l.run(l.locate(index)).get(index)
	}
	return a.packed().get(index)
}

// Range yields the elements that are set from one index to another, which may be lower. The array must not change meanwhile.
func (a *Array) Range(from, to uint64) iter.Seq2[uint64, []byte] {
	return func(yield func(uint64, []byte) bool) {
		paced := func(index uint64, value []byte) bool {
			a.Tx().Work(1 + len(value)>>8)
			return yield(index, value)
		}
		if l := a.large(); l != nil {
			l.each(from, to, paced)
		} else {
			a.packed().each(from, to, paced)
		}
	}
}

// large is nil if the array is packed or missing.
func (a *Array) large() *large {
	l, _ := a.Object().(*large)
	return l
}

func (a *Array) packed() run {
	if !a.Exists() {
		return run{}
	}
	return run{0, a.Bytes()[cursorBytes:]}
}
