package outbox

import "sync"

const (
	maxSpareBytes  = 4 << 10 // an idle connection keeps this much, uncounted
	maxPooledBytes = 16 << 10
)

// pool has buffers that are too large to be a queue's spare. Busy connections share them, rather than each grow one for every write.
var pool sync.Pool // of *[]byte

// queue is the output that waits only for the peer to take it. The zero queue is empty.
type queue struct {
	chunks    [][]byte
	bytes     int // that have yet to be written
	leadBytes int // of the first chunk, which have been written and are not yet free
	spare     []byte
	busy      bool // the last chunk made good use of a buffer that was too large to keep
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
		q.chunks = append(q.chunks, append(q.takeBuffer(), bytes...))
	}
}

func (q *queue) takeBuffer() []byte {
	if q.busy {
		if buffer, ok := pool.Get().(*[]byte); ok {
			return *buffer
		}
	}
	buffer := q.spare
	q.spare = nil
	return buffer
}

// unusedBytes is what the queue holds besides its output. A little output may be in a much larger buffer.
func (q *queue) unusedBytes() int {
	if len(q.chunks) == 0 {
		return 0
	}
	last := q.chunks[len(q.chunks)-1]
	return q.leadBytes + min(cap(last)-len(last), maxPooledBytes)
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
	q.busy = cap(first) > maxSpareBytes && len(first) > maxSpareBytes/2
	switch {
	case whole && cap(first) <= maxSpareBytes:
		q.spare = first[:0]
	case whole && cap(first) <= maxPooledBytes:
		pool.Put(new(first[:0]))
	}
}
