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
	// Item is what rows are sorted by: the rank of SortBy if there is one, and then the key.
	Item       []byte
	Key        []byte
	Attributes attribute.Map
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
		if item = s.appendItem(item[:0]); s.SortBy == nil || window.Contains(item) {
			rows = store.Append(s.Tx, rows, s.row(item))
		}
	})
	trimAt := s.Limit
	for i := range store.Shards(bits.RotateLeft32(uint32(p.Shards), -s.firstShard)).All() {
		w.start((i + s.firstShard) % store.ShardCount)
		if p.Method == InOrder {
			w.window, w.room = window, s.Limit
		} else if s.Limit > 0 && s.SortBy == nil {
			w.room = s.Limit - len(rows)
		}
		for !w.done && w.room > 0 {
			if err := w.step(); err != nil {
				return nil, err
			}
			// Once there are enough, only what sorts before the last of them is of interest.
			if s.Limit > 0 && s.SortBy != nil && len(rows) >= trimAt {
				rows, trimAt = s.trim(rows), s.Limit+1+s.Limit/2
				window = beyond(window, slices.Clip(rows[len(rows)-1].Item), !s.Descending)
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
	if s.SortBy == nil {
		return
	}
	slices.SortFunc(rows, func(a, b Row) int {
		s.Tx.Work(1)
		if s.Descending {
			a, b = b, a
		}
		return bytes.Compare(a.Item, b.Item)
	})
}

// appendItem, like row, is for the entry in the view. One with several values is sorted by the least.
func (s *Search) appendItem(dst []byte) []byte {
	if s.SortBy != nil {
		dst = append(dst, s.ranks.Of(&s.view, s.SortBy)[0]...)
	}
	return append(dst, s.view.Key()...)
}

func (s *Search) row(item []byte) Row {
	r := Row{Item: append(make([]byte, 0, len(item)), item...)}
	r.Key = r.Item[len(item)-len(s.view.Key()):]
	if s.WithValues {
		r.Attributes, _ = s.view.Copy(math.MaxInt)
	}
	for _, name := range s.Return {
		if text, found := s.view.Get(name); found {
			r.Attributes = r.Attributes.Add(name, text)
		}
	}
	s.Tx.Borrow(r.bytes())
	return r
}

func (r *Row) bytes() int {
	const roundingBytes = 16
	return roundingBytes + cap(r.Item) + cap(r.Attributes)
}
