package outbox

const maxSpareBytes = 4 << 10 // an idle connection keeps this much, uncounted

// queue is the output that waits only for the peer to take it. The zero queue is empty.
type queue struct {
	chunks    [][]byte
	bytes     int // that have yet to be written
	leadBytes int // of the first chunk, which have been written and are not yet free
	spare     []byte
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
		q.chunks, q.spare = append(q.chunks, append(q.spare, bytes...)), nil
	}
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
		q.spare = first[:0]
	}
}
