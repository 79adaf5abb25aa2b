package outbox

import "sync"

const maxSpareBytes = 16 << 10

// spares has the buffers of chunks that have been written. Connections share them, so that an idle one holds none.
var spares = sync.Pool{New: func() any { return new([]byte) }}

// queue is the output that waits only for the peer to take it. The zero queue is empty.
type queue struct {
	chunks    [][]byte
	bytes     int // that have yet to be written
	leadBytes int // of the first chunk, which have been written and are not yet free
}

// add appends some bytes. If they are ours to keep, it does not copy them.
func (q *queue) add(bytes []byte, ours bool) {
	q.bytes += len(bytes)
	switch last := len(q.chunks) - 1; {
	case ours:
		q.chunks = append(q.chunks, bytes)
	case last >= 0 && len(q.chunks[last])+len(bytes) <= chunkBytes:
		q.chunks[last] = append(q.chunks[last], bytes...)
	default:
		q.chunks = append(q.chunks, append(*spares.Get().(*[]byte), bytes...))
	}
}

// unusedBytes is what the queue holds besides its output. A little output may be in a much larger spare.
func (q *queue) unusedBytes() int {
	if len(q.chunks) == 0 {
		return 0
	}
	last := q.chunks[len(q.chunks)-1]
	return q.leadBytes + min(cap(last)-len(last), maxSpareBytes)
}

// drop removes so many bytes of the first chunk.
func (q *queue) drop(n int) {
	first := q.chunks[0]
	q.bytes -= n
	if n < len(first) {
		q.chunks[0], q.leadBytes = first[n:], q.leadBytes+n
		return
	}
	whole := q.leadBytes == 0
	q.chunks[0], q.leadBytes = nil, 0
	if len(q.chunks) > 1 {
		q.chunks = q.chunks[1:]
		return
	}
	q.chunks = q.chunks[:0]
	if whole && cap(first) <= maxSpareBytes {
		spares.Put(new(first[:0]))
	}
}
