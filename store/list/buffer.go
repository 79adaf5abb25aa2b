package list

import (
	"encoding/binary"

	"gridis/store/alloc"
)

// A buffer is a cell whose contents can grow and shrink at either end without
// moving. It starts with the two offsets between which they lie.
type buffer []byte

const bufferHeaderBytes = 8

// spare is the room that a new buffer leaves: near is at the end that is
// growing, and far is at the other.
type spare struct{ near, far int }

// newBuffer returns the contents for the caller to fill.
func newBuffer(heap *alloc.Heap, size int, growing End, room spare) (alloc.Ref, []byte) {
	ref, cell := heap.Alloc(bufferHeaderBytes + size + room.near + room.far)
	start := bufferHeaderBytes + room.far
	if growing == Head {
		start = len(cell) - room.far - size
	}
	buffer(cell).setBounds(start, start+size)
	return ref, cell[start : start+size]
}

// bufferOf returns a buffer with no room to spare.
func bufferOf(heap *alloc.Heap, contents []byte) alloc.Ref {
	ref, copied := newBuffer(heap, len(contents), Tail, spare{})
	copy(copied, contents)
	return ref
}

func (b buffer) bounds() (start, end int) {
	return int(binary.LittleEndian.Uint32(b)), int(binary.LittleEndian.Uint32(b[4:]))
}

func (b buffer) setBounds(start, end int) {
	binary.LittleEndian.PutUint64(b, uint64(start)|uint64(end)<<32)
}

func (b buffer) contents() []byte {
	start, end := b.bounds()
	return b[start:end]
}

// splice replaces removed bytes at offset by a gap for the caller to fill. It
// shifts the shorter side, or if there is no room there moves to a new buffer.
func splice(heap *alloc.Heap, ref alloc.Ref, offset, removed, inserted int, room spare) (_ alloc.Ref, gap []byte) {
	b := buffer(heap.Bytes(ref))
	start, end := b.bounds()
	before, after := b[start:start+offset], b[start+offset+removed:end]
	side := Tail
	if growth := inserted - removed; len(before) < len(after) {
		side, start = Head, start-growth
	} else {
		end += growth
	}
	if start < bufferHeaderBytes || end > len(b) {
		moved, contents := newBuffer(heap, end-start, side, room)
		copy(contents, before)
		copy(contents[offset+inserted:], after)
		heap.Free(ref)
		return moved, contents[offset : offset+inserted]
	}
	if side == Head {
		copy(b[start:], before)
	} else {
		copy(b[end-len(after):], after)
	}
	b.setBounds(start, end)
	return ref, b[start+offset:][:inserted]
}

// fit gives up a buffer's spare room, if a smaller cell would do.
func fit(heap *alloc.Heap, ref alloc.Ref) alloc.Ref {
	b := buffer(heap.Bytes(ref))
	if alloc.CellSize(bufferHeaderBytes+len(b.contents())) == len(b) {
		return ref
	}
	fitted := bufferOf(heap, b.contents())
	heap.Free(ref)
	return fitted
}
