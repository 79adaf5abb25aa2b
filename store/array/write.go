package array

import (
	"bytes"
	"encoding/binary"

	"gridis/store"
)

// The changes that an array makes. N has the bits of an index. The values are stored: never reorder them.
const (
	OpSet    = store.OpElement + iota // element N is Value
	OpRemove                          // no element is set from N to the index that Field has as a varint
	OpSeek                            // the cursor is N
)

// Apply repeats one of the array's changes.
func Apply(e store.Entry, c *store.Change) {
	a := Array{e}
	switch c.Op {
	case OpSet:
		a.Set(uint64(c.N), c.Value)
	case OpRemove:
		a.Remove(Removed(c))
	case OpSeek:
		a.Seek(uint64(c.N))
	}
}

// Removed reads an OpRemove.
func Removed(c *store.Change) (low, high uint64) {
	high, _ = binary.Uvarint(c.Field)
	return uint64(c.N), high
}

// Set writes an element, and reports whether its index was empty. It creates the array if that is missing.
func (a *Array) Set(index uint64, value []byte) (added bool) {
	a.Record(&store.Change{Op: OpSet, Kind: store.Array, Value: value, N: int64(index)})
	a.create()
	a.Tx().Work(1 + len(value)>>8)
	if a.large() == nil {
		r := a.packed()
		start, end, replaced := r.span(index, index)
		if size := r.sizeOf(index, value); len(r.bytes)-(end-start)+size <= maxRunBytes {
			r.put(a.Splice(cursorBytes+start, end-start, size), index, value)
			return replaced == 0
		}
		a.unpack()
	}
	a.saveForUndo(index, index)
	return a.large().set(index, value)
}

// Remove empties the indexes from low to high, and counts the elements that were there. The key stays: see DeleteIfEmpty.
func (a *Array) Remove(low, high uint64) (count int) {
	for range a.Range(low, high) {
		count++
	}
	if count == 0 {
		return 0
	}
	a.Record(&store.Change{Op: OpRemove, Field: binary.AppendUvarint(nil, high), N: int64(low)})
	if l := a.large(); l != nil {
		a.saveForUndo(low, high)
		l.remove(low, high)
	} else {
		start, end, _ := a.packed().span(low, high)
		a.Splice(cursorBytes+start, end-start, 0)
	}
	return count
}

// DeleteIfEmpty ends a command that has removed elements.
func (a *Array) DeleteIfEmpty() {
	if a.Count() == 0 {
		a.Delete()
	}
}

// Seek sets the cursor. It creates the array if that is missing, so elements must follow.
func (a *Array) Seek(cursor uint64) {
	a.Record(&store.Change{Op: OpSeek, Kind: store.Array, N: int64(cursor)})
	a.create()
	l := a.large()
	if l == nil {
		binary.LittleEndian.PutUint64(a.Splice(0, cursorBytes, cursorBytes), cursor)
		return
	}
	if old := l.cursor; a.Tx().Undoable() {
		a.Tx().OnUndo(0, func() { l.cursor = old })
	}
	l.cursor = cursor
}

func (a *Array) create() {
	if !a.Exists() {
		a.Create(store.Array)
		clear(a.Splice(0, 0, cursorBytes))
	}
}

func (a *Array) unpack() {
	l := newLarge(a.Heap(), a.Cursor())
	for index, value := range a.Range(0, MaxIndex) {
		l.set(index, value)
	}
	a.SetObject(l)
}

// saveForUndo comes before a change to a large array's elements from low to high.
func (a *Array) saveForUndo(low, high uint64) {
	tx, l := a.Tx(), a.large()
	if !tx.Undoable() {
		return
	}
	// Steps run newest first, so the elements come back in order, to a range that is empty.
	for index, value := range a.Range(high, low) {
		saved := bytes.Clone(value)
		tx.OnUndo(len(saved), func() { l.set(index, saved) })
	}
	tx.OnUndo(0, func() { l.remove(low, high) })
}

// Copier is the store.Copier of arrays. The zero Copier has copied nothing.
type Copier struct{ next uint64 }

// Step implements store.Copier.
func (cp *Copier) Step(e store.Entry, count int, emit func(store.Change)) bool {
	a := Array{e}
	emit(store.Change{Op: OpSeek, N: int64(a.Cursor())})
	for index, value := range a.Range(cp.next, MaxIndex) {
		if count <= 0 {
			cp.next = index
			return false
		}
		count -= 1 + len(value)>>7
		emit(store.Change{Op: OpSet, Value: value, N: int64(index)})
	}
	return true
}

// Follow implements store.Copier. An element that is still to come is overwritten when it does.
func (*Copier) Follow(c store.Change, emit func(store.Change)) bool {
	emit(c)
	return true
}
