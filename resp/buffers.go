package resp

import (
	"math/bits"
	"sync"
)

// Unfinished requests of up to 4 MB borrow their buffers, or a stream of large values would be mostly garbage collection.
const (
	leastBufferBits = 9
	mostBufferBits  = 22
)

var buffers [mostBufferBits + 1]sync.Pool // of *buffer, by the bits of their capacity

type buffer struct{ bytes []byte }

// borrow returns a buffer that holds contents, and has room for at least size bytes in all.
func borrow(contents []byte, size int) *buffer {
	class := max(bits.Len(uint(size-1)), leastBufferBits)
	if class > mostBufferBits {
		return &buffer{append(make([]byte, 0, size), contents...)}
	}
	b, found := buffers[class].Get().(*buffer)
	if !found {
		b = &buffer{make([]byte, 0, 1<<class)}
	}
	b.bytes = append(b.bytes[:0], contents...)
	return b
}

// giveBack does nothing with nil.
func (b *buffer) giveBack() {
	if b != nil && cap(b.bytes) <= 1<<mostBufferBits {
		buffers[bits.Len(uint(cap(b.bytes)-1))].Put(b)
	}
}
