package attribute

import (
	"bytes"
	"iter"
	"slices"

	"gridis/query/value"
	"gridis/store/pack"
)

// Map is a copy of some attributes: names and texts in turn, packed.
type Map []byte

// Add returns the map with one more attribute.
func (m Map) Add(name, text []byte) Map { return pack.Append(pack.Append(m, name), text) }

// All yields each name with its text.
func (m Map) All() iter.Seq2[[]byte, []byte] {
	return func(yield func(name, text []byte) bool) {
		for rest := []byte(m); len(rest) > 0; {
			var name, text []byte
			name, rest = pack.Next(rest)
			if text, rest = pack.Next(rest); !yield(name, text) {
				return
			}
		}
	}
}

// Len is the number of attributes.
func (m Map) Len() (n int) {
	for range m.All() {
		n++
	}
	return n
}

// Copy returns All, unless its names and texts come to more than maxBytes.
func (v *View) Copy(maxBytes int) (m Map, whole bool) {
	if v.showsDocument() && !v.mayFit(maxBytes) {
		return nil, false
	}
	for name, text := range v.All() {
		maxBytes -= len(name) + len(text)
		if maxBytes < 0 {
			return nil, false
		}
		m = m.Add(name, text)
	}
	return m, true
}

// Ranks holds the ranks of one attribute at a time.
type Ranks struct {
	block []byte
	ranks [][]byte
}

// Of returns the distinct ranks of an attribute's values in order, or the rank of a missing one. There is always a first.
func (r *Ranks) Of(v *View, name []byte) [][]byte {
	r.reset()
	v.Any(Scope{}, name, r.add)
	return r.sorted()
}

// From is Of for a reading.
func (r *Ranks) From(v *View, reading Reading) [][]byte {
	r.reset()
	reading.Any(v, r.add)
	v.Work += len(r.ranks)
	return r.sorted()
}

func (r *Ranks) reset() {
	if cap(r.block) > 1<<12 {
		*r = Ranks{}
	}
	r.block, r.ranks = r.block[:0], r.ranks[:0]
}

func (r *Ranks) add(text []byte) (enough bool) {
	start := len(r.block)
	r.block = value.AppendRank(r.block, text)
	r.ranks = append(r.ranks, r.block[start:])
	return false
}

func (r *Ranks) sorted() [][]byte {
	if len(r.ranks) == 0 {
		r.block = value.AppendMissing(r.block)
		r.ranks = append(r.ranks, r.block)
	}
	slices.SortFunc(r.ranks, bytes.Compare)
	return slices.CompactFunc(r.ranks, bytes.Equal)
}
