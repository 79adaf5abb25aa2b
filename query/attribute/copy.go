package attribute

import (
	"iter"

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
