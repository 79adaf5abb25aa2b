package rdb

import (
	"encoding/binary"
	"math"

	"gridis/store"
	"gridis/store/hash"
	"gridis/store/json"
	"gridis/store/list"
	"gridis/store/set"
	"gridis/store/stream"
	"gridis/store/zset"
)

// output writes the format's primitives.
type output struct {
	bytes []byte
	tx    *store.Tx // if not nil, the bytes are its working memory
	// spill, if not nil, takes the bytes from time to time, and does not keep them.
	spill func([]byte)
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
	const spillBytes = 64 << 10
	if out.spill != nil && len(out.bytes)+len(s) > spillBytes {
		out.spill(out.bytes)
		out.spill(s)
		out.bytes = out.bytes[:0]
		return
	}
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

// typeOf needs an entry that exists.
func typeOf(e *store.Entry) valueType {
	if e.Kind() == store.Hash && hasTimedField(e) {
		return typeHashTimed
	}
	return [...]valueType{
		store.String: typeString, store.List: typeList, store.Set: typeSet,
		store.SortedSet: typeSorted, store.Hash: typeHash, store.Stream: typeStreamActive, store.JSON: typeModule,
	}[e.Kind()]
}

// hasTimedField looks at the fields, since a hash's ElementDeadline outlasts the deadlines that it stood for.
func hasTimedField(e *store.Entry) bool {
	if e.ElementDeadline() == 0 {
		return false
	}
	h := hash.Hash{Entry: *e}
	for p := range h.All() {
		if p.Deadline != 0 {
			return true
		}
	}
	return false
}

func (out *output) value(t valueType, e *store.Entry) {
	switch t {
	case typeString:
		out.string(e.Bytes())
	case typeList:
		l := list.List{Entry: *e}
		out.count(l.Len())
		for element := range l.All() {
			out.string(element)
		}
	case typeSet:
		s := set.Set{Entry: *e}
		out.count(s.Len())
		for member := range s.All() {
			out.string(member)
		}
	case typeSorted:
		z := zset.SortedSet{Entry: *e}
		out.count(z.Len())
		for element := range z.Range(z.Ranks(), zset.Descending) { // Redis's skip list loads fastest in this order
			out.string(element.Member)
			out.little(math.Float64bits(element.Score), 8)
		}
	case typeHash, typeHashTimed:
		out.hash(&hash.Hash{Entry: *e}, t == typeHashTimed)
	case typeModule:
		out.document(&json.Document{Entry: *e})
	default:
		out.stream(&stream.Stream{Entry: *e})
	}
}

func (out *output) hash(h *hash.Hash, timed bool) {
	const latest = 1<<46 - 1 // the latest that Redis accepts; Valkey may have given a later one
	earliest := int64(latest)
	if timed {
		for p := range h.All() {
			if p.Deadline != 0 {
				earliest = min(earliest, p.Deadline)
			}
		}
		out.little(uint64(earliest), 8)
	}
	out.count(h.Len())
	for p := range h.All() {
		if timed && p.Deadline != 0 {
			out.length(uint64(min(p.Deadline, latest) - earliest + 1))
		} else if timed {
			out.length(0)
		}
		out.string(p.Field)
		out.string(p.Value)
	}
}
