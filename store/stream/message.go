package stream

import (
	"iter"

	"gridis/store/pack"
)

// Message is what Redis calls an entry of a stream.
type Message struct {
	ID    ID
	body  []byte
	model []byte // if not nil, the body is only values, and their fields are among these words
}

// Len is the number of fields.
func (m Message) Len() (n int) {
	for range pack.Items(m.body) {
		n++
	}
	if m.model == nil {
		return n / 2
	}
	return n
}

// Pairs yields each field with its value, in the order given. A field may repeat.
func (m Message) Pairs() iter.Seq2[[]byte, []byte] {
	return func(yield func(field, value []byte) bool) {
		for body, model := m.body, m.model; len(body) > 0; {
			var field, value []byte
			if m.model == nil {
				field, body = pack.Next(body)
			} else {
				field, model = pack.Next(model)
				_, model = pack.Next(model)
			}
			value, body = pack.Next(body)
			if !yield(field, value) {
				return
			}
		}
	}
}
