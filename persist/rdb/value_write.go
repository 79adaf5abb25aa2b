package rdb

import (
	"cmp"
	"math"

	"gridis/store"
	"gridis/store/array"
	"gridis/store/hash"
	"gridis/store/json"
	"gridis/store/list"
	"gridis/store/pack"
	"gridis/store/set"
	"gridis/store/stream"
	"gridis/store/vectorset"
	"gridis/store/zset"
)

// typeOf needs an entry that exists.
func typeOf(e *store.Entry) valueType {
	if e.Kind() == store.Hash && earliestField(e) != 0 {
		return typeHashTimed
	}
	if e.Kind() == store.Stream && needsNewestForm(&stream.Stream{Entry: *e}) {
		return typeStreamReleased
	}
	return [...]valueType{
		store.String: typeString, store.List: typeList, store.Set: typeSet,
		store.SortedSet: typeSorted, store.Hash: typeHash, store.Stream: typeStreamActive, store.JSON: typeModule, store.Array: typeArray,
		store.VectorSet: typeModule,
	}[e.Kind()]
}

// LatestFieldDeadline is the latest that Redis accepts. Valkey may have given a later one.
const LatestFieldDeadline = 1<<46 - 1

// earliestField is 0 if no field has a deadline. It looks at the fields, since a hash's ElementDeadline outlasts those that it stood for.
func earliestField(e *store.Entry) (earliest int64) {
	if e.ElementDeadline() == 0 {
		return 0
	}
	h := hash.Hash{Entry: *e}
	for p := range h.All() {
		if p.Deadline != 0 && (earliest == 0 || p.Deadline < earliest) {
			earliest = min(p.Deadline, LatestFieldDeadline)
		}
	}
	return earliest
}

// value writes an entry's value all at once.
func (out *output) value(t valueType, e *store.Entry) {
	for w := (valueWriter{t: t}); !w.step(out, e, math.MaxInt32); {
	}
}

// valueWriter writes a value in steps, between which the entry may move in memory but must not change.
type valueWriter struct {
	t        valueType
	begun    bool
	cursor   uint64    // the bytes or elements so far, a scan's cursor, an array's index, or a vector's ID
	next     stream.ID // the message to go on from
	earliest int64     // of the fields' deadlines
}

// step writes about count more elements, and reports whether they were the last.
func (w *valueWriter) step(out *output, e *store.Entry, count int) (done bool) {
	defer func() { w.begun = true }()
	switch w.t {
	case typeString:
		return w.string(out, e.Bytes(), count)
	case typeList:
		l := list.List{Entry: *e}
		start, end := w.advance(out, l.Len(), count)
		for _, element := range l.Range(start, end, list.Head) {
			out.string(element)
		}
		return end == l.Len()
	case typeSorted:
		z := zset.SortedSet{Entry: *e}
		start, end := w.advance(out, z.Len(), count)
		// Redis's skip list loads fastest from the top.
		for element := range z.Range(z.Ranks().Slice(start, end-start, zset.Descending), zset.Descending) {
			out.string(element.Member)
			out.little(math.Float64bits(element.Score), 8)
		}
		return end == z.Len()
	case typeSet:
		s := set.Set{Entry: *e}
		if !w.begun {
			out.count(s.Len())
		}
		w.cursor = s.Scan(w.cursor, count, out.string)
		return w.cursor == 0
	case typeHash, typeHashTimed, typeValkeyHashTimed:
		return w.hash(out, &hash.Hash{Entry: *e}, count)
	case typeArray:
		return w.array(out, &array.Array{Entry: *e}, count)
	case typeModule:
		if e.Kind() == store.VectorSet {
			return w.vectorSet(out, &vectorset.Set{Entry: *e}, count)
		}
		out.document(&json.Document{Entry: *e})
		return true
	}
	return w.stream(out, &stream.Stream{Entry: *e}, count)
}

// advance returns the next range of a value that begins with its length.
func (w *valueWriter) advance(out *output, length, count int) (start, end int) {
	if !w.begun {
		out.count(length)
	}
	start = int(w.cursor)
	end = min(start+count, length)
	w.cursor = uint64(end)
	return start, end
}

func (w *valueWriter) string(out *output, value []byte, count int) (done bool) {
	const elementBytes = 128
	start, end := w.advance(out, len(value), count*elementBytes)
	out.raw(value[start:end])
	return end == len(value)
}

func (w *valueWriter) hash(out *output, h *hash.Hash, count int) (done bool) {
	if !w.begun && w.t == typeHashTimed {
		w.earliest = earliestField(&h.Entry)
		out.little(uint64(w.earliest), 8)
	}
	if !w.begun {
		out.count(h.Len())
	}
	w.cursor = h.Scan(w.cursor, count, func(p pack.Pair) {
		if w.t == typeHashTimed && p.Deadline != 0 {
			out.length(uint64(min(p.Deadline, LatestFieldDeadline) - w.earliest + 1))
		} else if w.t == typeHashTimed {
			out.length(0)
		}
		out.string(p.Field)
		out.string(p.Value)
		if w.t == typeValkeyHashTimed {
			out.little(uint64(cmp.Or(p.Deadline, -1)), 8)
		}
	})
	return w.cursor == 0
}
