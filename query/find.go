package query

import (
	"bytes"
	"fmt"
	"math"
	"math/bits"
	"slices"

	"gridis/query/attribute"
	"gridis/query/value"
	"gridis/store"
)

// Row is a copy of a match.
type Row struct {
	// Item is what rows are sorted by: the ranks of the Order, and then the key.
	Item       []byte
	Key        []byte
	Attributes attribute.Map
	Links      [][]byte
	Lifetime   Lifetime
	Claim      Claim
}

// Lifetime says what of an entry may expire.
type Lifetime uint8

// The kinds, which combine.
const (
	EntryExpires Lifetime = 1 << iota
	FieldsExpire
)

func lifetimeOf(e *store.Entry) (l Lifetime) {
	if e.Deadline() != 0 {
		l |= EntryExpires
	}
	if e.ElementDeadline() != 0 {
		l |= FieldsExpire
	}
	return l
}

// Find returns the matches, sorted and limited.
func (s *Search) Find(shards store.Shards) ([]Row, error) {
	return planned(s, shards, func(p *Plan) ([]Row, error) { return s.find(p, value.Everything) })
}

// Merge makes one result of what Find, or the same Page of a sorted search, gave for separate shards.
func (s *Search) Merge(parts ...[]Row) ([]Row, error) {
	var rows []Row
	for _, part := range parts {
		rows = store.Grow(s.Tx, rows, len(part))
		for i := range part {
			s.Tx.Borrow(part[i].bytes())
			rows = append(rows, part[i])
		}
	}
	rows = s.trim(rows)
	return rows, s.checkSize(rows)
}

// find returns the first rows, of which the sorted ones lie in window.
func (s *Search) find(p *Plan, window value.Span) (rows []Row, err error) {
	var item []byte
	w := s.newWalk(p, func() {
		item = s.appendItem(item[:0])
		if !s.sorted() || window.Contains(item) {
			rows = store.Append(s.Tx, rows, s.row(item))
		}
	})
	if !s.WithValues && s.Return == nil && s.Link == nil && !s.Unclaimed && (!s.sorted() || p.Method == InOrder) {
		w.visitItem = func(item, key []byte) {
			if !s.sorted() {
				item = key
			} else {
				item = item[len(p.legs[0].prefix):]
			}
			if !s.sorted() || window.Contains(item) {
				rows = store.Append(s.Tx, rows, s.bareRow(item, len(key)))
			}
		}
	}
	trimAt := s.Limit
	for i := range store.Shards(bits.RotateLeft32(uint32(p.Shards), -s.firstShard)).All() {
		w.start((i + s.firstShard) % store.ShardCount)
		if p.Method == InOrder {
			w.window, w.room = window.Under(p.legs[0].prefix), s.Limit
		} else if s.Limit > 0 && !s.sorted() {
			w.room = s.Limit - len(rows)
		}
		for !w.done && w.room > 0 {
			if err := w.step(); err != nil {
				return nil, err
			}
			// Once there are enough, only what sorts before the last of them is of interest.
			if s.Limit > 0 && s.sorted() && len(rows) >= trimAt {
				rows, trimAt = s.trim(rows), s.Limit+1+s.Limit/2
				window = beyond(window, slices.Clip(rows[len(rows)-1].Item), !s.descending())
			}
			if err := s.checkSize(rows); err != nil {
				return nil, err
			}
		}
	}
	return s.trim(rows), nil
}

func (s *Search) checkSize(rows []Row) error {
	if len(rows) > s.MaxResults && (s.Limit == 0 || s.Limit > s.MaxResults) {
		return fmt.Errorf("the result has more than %d entries (query-max-results); page with CURSOR, or narrow the example", s.MaxResults)
	}
	return nil
}

func (s *Search) trim(rows []Row) []Row {
	s.sort(rows)
	if 0 < s.Limit && s.Limit < len(rows) {
		for i := range rows[s.Limit:] {
			s.Tx.Borrow(-rows[s.Limit+i].bytes())
		}
		clear(rows[s.Limit:])
		return rows[:s.Limit]
	}
	return rows
}

func (s *Search) sort(rows []Row) {
	if !s.sorted() {
		return
	}
	slices.SortFunc(rows, func(a, b Row) int {
		s.Tx.Work(1)
		if s.descending() {
			a, b = b, a
		}
		return bytes.Compare(a.Item, b.Item)
	})
}

// appendItem, like row, is for the entry in the view. One with several values is sorted by the least.
func (s *Search) appendItem(dst []byte) []byte {
	for _, key := range s.Order {
		start := len(dst)
		dst = append(dst, s.ranks.Of(&s.view, key.Attribute)[0]...)
		if key.Descending != s.descending() {
			value.Reverse(dst[start:])
		}
	}
	return append(dst, s.view.Key()...)
}

func (s *Search) bareRow(item []byte, keyBytes int) Row {
	r := Row{Item: append(make([]byte, 0, len(item)), item...)}
	r.Key = r.Item[len(item)-keyBytes:]
	s.Tx.Borrow(r.bytes())
	return r
}

func (s *Search) row(item []byte) Row {
	r := s.bareRow(item, len(s.view.Key()))
	bare := r.bytes()
	if s.Link != nil {
		r.Links, r.Lifetime = s.view.Texts(s.Link), lifetimeOf(s.view.Entry())
	}
	if s.WithValues {
		r.Attributes, _ = s.view.Copy(math.MaxInt)
	}
	for _, name := range s.Return {
		if text, found := s.view.Get(name); found {
			r.Attributes = r.Attributes.Add(name, text)
		}
	}
	s.Tx.Borrow(r.bytes() - bare)
	return r
}

func (r *Row) bytes() int {
	const roundingBytes, linkBytes = 16, 32
	bytes := roundingBytes + cap(r.Item) + cap(r.Attributes)
	for _, text := range r.Links {
		bytes += linkBytes + len(text)
	}
	return bytes
}
