package list

import (
	"bytes"
	"encoding/binary"

	"gridis/store"
	"gridis/store/pack"
)

// The changes that a list makes.
const (
	OpInsert   = store.OpElement + iota // Value is a new element, at index N. See Displaced
	OpSet                               // the element at index N is Value
	OpDropHead                          // the first N elements are gone
	OpDropTail                          // the last N elements are gone
	OpRemove                            // those that equal Value are gone, from index N to before the varint in Field. See Removed
)

// Insert adds an element, at an index from 0 to Len.
func (l *List) Insert(index int, element []byte) {
	c := store.Change{Op: OpInsert, Kind: store.List, Value: element, N: int64(index)}
	if index > 0 && l.Tx().Recording() && index < l.Len() {
		c.Field = pack.Append(nil, l.At(index))
	}
	l.Record(&c)
	l.Create(store.List)
	l.put(index, 0, element)
}

// Displaced is the element that was at the index of an OpInsert, unless that is at either end.
// A replay has no need of it, but Redis has no command that inserts at an index.
func Displaced(c *store.Change) (element []byte, found bool) {
	if len(c.Field) == 0 {
		return nil, false
	}
	element, _ = pack.Next(c.Field)
	return element, true
}

// Removed is how many elements an OpRemove took, and negative if they were the last of their value and not the first.
// It too is for Redis, and is 0 in a log of format 1.
func Removed(c *store.Change) int {
	_, size := pack.Uvarint(c.Field)
	count, _ := binary.Varint(c.Field[size:])
	return int(count)
}

// Set replaces an element that must exist.
func (l *List) Set(index int, element []byte) {
	l.Record(&store.Change{Op: OpSet, Value: element, N: int64(index)})
	l.put(index, 1, element)
}

// Drop removes up to Len elements from one end of a list that exists. The key goes with its last element.
func (l *List) Drop(end End, count int) {
	l.Record(&store.Change{Op: OpDropHead + store.Op(end), N: int64(count)})
	length := l.Len()
	start, _ := end.Span(count, length)
	switch big := l.large(); {
	case count == length:
		l.Delete()
	case count == 0:
	case big == nil:
		offset, size := l.packed().span(start, count)
		l.splicePacked(offset, size, 0, length-count)
	default:
		if l.Tx().Undoable() {
			l.saveRange(big, start, start+count)
		}
		held := big.bytes
		big.drop(end, count)
		l.work(1, held-big.bytes)
		l.repack(big)
	}
}

// Remove removes the elements that equal element, up to most of them counting
// from one end, and returns how many there were.
func (l *List) Remove(element []byte, most int, from End) (found int) {
	start, end := l.Len(), 0
	for index, other := range l.Range(0, l.Len(), from) {
		if bytes.Equal(other, element) {
			start, end = min(start, index), max(end, index+1)
			found++
			if found == most {
				break
			}
		}
	}
	switch {
	case found > 0 && from == Head:
		l.removeBetween(start, end, element, found)
	case found > 0:
		l.removeBetween(start, end, element, -found)
	}
	return found
}

// Apply repeats one of the list's changes.
func Apply(e store.Entry, c *store.Change) {
	switch l, n := (List{e}), int(c.N); c.Op {
	case OpInsert:
		l.Insert(n, c.Value)
	case OpSet:
		l.Set(n, c.Value)
	case OpDropHead:
		l.Drop(Head, n)
	case OpDropTail:
		l.Drop(Tail, n)
	case OpRemove:
		end, _ := pack.Uvarint(c.Field)
		l.removeBetween(n, end, c.Value, Removed(c))
	}
}

// put writes an element at index, in place of none or of one.
func (l *List) put(index, replaced int, element []byte) {
	l.work(1, len(element))
	big, most := l.large(), l.limit()
	if big == nil {
		r, size := l.packed(), packedSize(element)
		offset, removed := r.span(index, replaced)
		if count := r.count + 1 - replaced; most.holds(count, len(r.bytes)+size-removed) {
			put(l.splicePacked(offset, removed, size, count), element)
			return
		}
		big = newLarge(l.Heap(), r)
		l.SetObject(big)
	}
	if l.Tx().Undoable() {
		l.savePlace(big, index, replaced)
	}
	big.put(index, replaced, element, most)
	if replaced > 0 {
		l.repack(big)
	}
}

// removeBetween needs the first and the last element of the range to equal element.
func (l *List) removeBetween(start, end int, element []byte, removed int) {
	var buffer [2 * binary.MaxVarintLen64]byte
	varints := binary.AppendVarint(binary.AppendUvarint(buffer[:0], uint64(end)), int64(removed))
	l.Record(&store.Change{Op: OpRemove, Value: element, N: int64(start), Field: l.Tx().Keep(varints)})
	big := l.large()
	if big == nil {
		l.removePacked(start, end, element)
	} else {
		l.removeLarge(big, start, end, element)
	}
	if l.Len() == 0 {
		l.Delete()
	} else if big != nil {
		l.repack(big)
	}
}

func (l *List) removePacked(start, end int, element []byte) {
	r := l.packed()
	offset, size := r.span(start, end-start)
	rest := l.Tx().Keep(r.bytes[offset : offset+size])
	kept := rest[:0]
	for len(rest) > 0 {
		other, after := cutFirst(rest)
		if bytes.Equal(other, element) {
			r.count--
		} else {
			kept = append(kept, rest[:len(rest)-len(after)]...)
		}
		rest = after
	}
	copy(l.splicePacked(offset, size, len(kept), r.count), kept)
}

func (l *List) removeLarge(big *large, start, end int, element []byte) {
	var holes []int // where the elements were, as indexes of those that are left
	undoable := l.Tx().Undoable()
	if end-start == 1 {
		big.remove(start, l.limit())
		if undoable {
			holes = []int{start}
		}
	} else {
		e := big.edit(start, l.limit())
		for index, other := range l.Range(start, end, Head) {
			if bytes.Equal(other, element) {
				e.keepUntil(index)
				e.skip(1)
				if undoable {
					holes = append(holes, index-len(holes))
				}
			}
		}
		e.finish()
	}
	if undoable {
		l.saveHoles(big, holes, element)
	}
}
