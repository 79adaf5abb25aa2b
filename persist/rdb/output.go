package rdb

import (
	"encoding/binary"

	"gridis/store"
)

// output writes the format's primitives.
type output struct {
	bytes []byte
	tx    *store.Tx // if not nil, the bytes are its working memory
}

func (out *output) byte(b byte) { out.bytes = append(out.bytes, b) }

func (out *output) little(n uint64, size int) {
	out.bytes = binary.LittleEndian.AppendUint64(out.bytes, n)[:len(out.bytes)+size]
}

func (out *output) big(n uint64, size int) {
	out.bytes = binary.BigEndian.AppendUint64(out.bytes, n<<(64-8*size))[:len(out.bytes)+size]
}

func (out *output) length(n uint64) {
	switch {
	case n < 1<<6:
		out.big(n, 1)
	case n < 1<<14:
		out.big(0x40<<8|n, 2)
	case n < 1<<32:
		out.big(0x80<<32|n, 5)
	default:
		out.byte(0x81)
		out.big(n, 8)
	}
}

func (out *output) count(n int) { out.length(uint64(n)) }

func (out *output) string(s []byte) {
	out.count(len(s))
	out.raw(s)
}

func (out *output) raw(s []byte) {
	out.makeRoom(len(s))
	out.bytes = append(out.bytes, s...)
}

func (out *output) makeRoom(bytes int) {
	const framingBytes = 64 // for what follows, up to the next string
	if out.tx != nil {
		out.bytes = store.Grow(out.tx, out.bytes, bytes+framingBytes)
	}
}

func (out *output) libraries(sources []string) {
	for _, source := range sources {
		out.byte(opLibrary)
		out.string([]byte(source))
	}
}
