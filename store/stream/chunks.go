package stream

import "gridis/store/alloc"

// This file finds and changes chunks in either form of a stream. Nothing here
// is recorded, and everything can be undone.

// maxChunkBytes holds whatever the settings say, because a chunk is searched from its start.
const maxChunkBytes = 1 << 20

func (s *Stream) packedChunk() chunk {
	if payload := s.Bytes(); len(payload) > stateBytes {
		return payload[stateBytes:]
	}
	return nil
}

func (l *large) chunk(r row) chunk {
	if r == nil {
		return nil
	}
	c := chunk(l.chunks.heap.Bytes(r.cell()))
	return c[:c.size()]
}

// chunkUpTo is the last chunk whose base is id or less, or nil.
func (s *Stream) chunkUpTo(id ID) chunk {
	if l := s.large(); l != nil {
		return l.chunk(l.chunks.floor(key{id: id}))
	}
	if c := s.packedChunk(); c != nil && !id.Less(c.base()) {
		return c
	}
	return nil
}

// chunkAfter is the first chunk whose base is above id, or nil.
func (s *Stream) chunkAfter(id ID) chunk {
	if l := s.large(); l != nil {
		return l.chunk(l.chunks.after(key{id: id}))
	}
	if c := s.packedChunk(); c != nil && id.Less(c.base()) {
		return c
	}
	return nil
}

func (s *Stream) firstChunk() chunk { return s.chunkAfter(ID{}) }

func (s *Stream) chunkBefore(c chunk) chunk {
	id, _ := c.base().Previous()
	return s.chunkUpTo(id)
}

// chunkFor returns the chunk that a new message of about size bytes belongs in.
func (s *Stream) chunkFor(id ID, size int) chunk {
	limits, last := s.Tx().Packing(), s.chunkUpTo(MaxID)
	byteLimit := limits.StreamChunkBytes
	if byteLimit == 0 || byteLimit > maxChunkBytes {
		byteLimit = maxChunkBytes
	}
	if last != nil && len(last)+size < byteLimit && (limits.StreamChunkEntries == 0 || last.header().total < limits.StreamChunkEntries) {
		return last
	}
	empty := header{base: id, size: headerBytes, start: headerBytes}
	if last == nil && s.large() == nil {
		return empty.encode(s.Splice(stateBytes, 0, headerBytes)[:0])
	}
	// The new chunk will probably come out as long as the last, and then it never moves.
	l, expected := s.unpack(), min(len(last), byteLimit)
	if r := l.chunks.floor(key{id: MaxID}); r != nil && alloc.CellSize(len(last)) < cap(l.chunk(r)) {
		l.moveChunk(r, len(last))
	}
	ref, cell := l.chunks.heap.Alloc(max(expected, headerBytes+size))
	l.chunks.add(s.Tx(), key{id: id}).setCell(ref)
	return empty.encode(cell[:0])
}

// extend returns the last chunk with more bytes at its end, which its header does not count yet.
func (s *Stream) extend(c chunk, more int) chunk {
	l, size := s.large(), len(c)+more
	if l == nil {
		s.Splice(stateBytes+len(c), 0, more)
		return s.packedChunk()
	}
	if size > cap(c) {
		c = l.moveChunk(l.chunks.find(key{id: c.base()}), size+len(c)/2)
	}
	return c[:size]
}

func (l *large) moveChunk(r row, capacity int) chunk {
	ref, cell := l.chunks.heap.Alloc(capacity)
	copy(cell, l.chunk(r))
	l.chunks.heap.Free(r.cell())
	r.setCell(ref)
	return l.chunk(r)
}

// overwrite changes some bytes of a chunk, which stays where it is.
func (s *Stream) overwrite(c chunk, at int, part []byte) {
	l, tx := s.large(), s.Tx()
	if l == nil {
		copy(s.Splice(stateBytes+at, len(part), len(part)), part)
		return
	}
	if tx.Undoable() {
		k, saved := key{id: c.base()}, tx.Keep(c[at:at+len(part)])
		tx.OnUndo(0, func() { copy(l.chunk(l.chunks.find(k))[at:], saved) })
	}
	copy(c[at:], part)
}

func (s *Stream) setHeader(c chunk, h header) {
	s.overwrite(c, 0, h.encode(make([]byte, 0, headerBytes)))
}

func (s *Stream) dropChunk(c chunk) {
	if l := s.large(); l != nil {
		l.chunks.drop(s.Tx(), key{id: c.base()})
	} else {
		s.Splice(stateBytes, len(c), 0)
	}
}
