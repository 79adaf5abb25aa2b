package query

import (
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
	// Description is what Search.Describe gave.
	Description []byte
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
	return planned(s, shards, func(p *Plan) ([]Row, error) { return s.find(p, value.Span{High: value.Everything.High}) })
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
	return rows, s.checkSize(len(rows))
}

// find returns the first rows, of which the sorted ones lie in window.
func (s *Search) find(p *Plan, window value.Span) (rows []Row, err error) {
	var item []byte
	var w *walk
	add := func() {
		const quickToSort = 256 // under the shard's lock
		rows = store.Append(s.Tx, rows, s.row(item))
		if s.Limit <= quickToSort {
			rows, window = s.narrow(w, rows, window)
		}
	}
	s.met = 0
	w = s.newWalk(p, func() {
		s.met++
		item = s.appendItem(item[:0])
		if !s.sorted() || window.Contains(item) {
			add()
		}
	})
	switch {
	case s.Unclaimed:
	case s.sortedByKey() && s.Limit > 0: // so only the few that come first are looked up
		w.visitItem = func(_, key []byte) {
			s.met++
			item = append(value.AppendMissing(item[:0]), key...)
			if window.Contains(item) && s.view.Show(s.Keyset.Pattern, new(s.Tx.Peek(s.Tx.DB(), key))) {
				add()
			}
		}
	case !s.WithValues && s.Return == nil && s.Link == nil && s.Describe == nil && (!s.sorted() || p.Method == InOrder):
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
	w.trimAt = s.Limit
	for i := range store.Shards(bits.RotateLeft32(uint32(p.Shards), -s.firstShard)).All() {
		w.start((i + s.firstShard) % store.ShardCount)
		if p.Method == InOrder {
			w.window, w.room = window.Clip(value.Everything).Under(p.legs[0].prefix), s.Limit
		} else if s.Limit > 0 && !s.sorted() {
			w.room = s.Limit - len(rows)
		}
		for !w.done && w.room > 0 {
			if err := w.step(); err != nil {
				return nil, err
			}
			rows, window = s.narrow(w, rows, window)
			if err := s.checkSize(len(rows)); err != nil {
				return nil, err
			}
		}
	}
	return s.trim(rows), nil
}

// narrow keeps the first rows of a sorted search. Once there are enough, only what sorts before the last of them is of interest.
func (s *Search) narrow(w *walk, rows []Row, window value.Span) ([]Row, value.Span) {
	if s.Limit == 0 || !s.sorted() || len(rows) < w.trimAt {
		return rows, window
	}
	rows, w.trimAt = s.trim(rows), s.Limit+1+s.Limit/2
	last := slices.Clip(rows[len(rows)-1].Item)
	if w.plan.Method == Nearest && s.wantsNearest(w.plan.legs[0].near) {
		w.farthest = value.NumberOf(last)
	}
	return rows, beyond(window, last, !s.descending())
}

func (s *Search) checkSize(rows int) error {
	if rows > s.MaxResults && (s.Limit == 0 || s.Limit > s.MaxResults) {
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

func (s *Search) bareRow(item []byte, keyBytes int) Row {
	r := Row{Item: append(make([]byte, 0, len(item)), item...)}
	r.Key = r.Item[len(item)-keyBytes:]
	s.Tx.Borrow(r.bytes())
	return r
}

// row is for the entry in the view.
func (s *Search) row(item []byte) Row {
	r := s.bareRow(item, len(s.view.Key()))
	bare := r.bytes()
	if s.Link != nil {
		r.Links, r.Lifetime = s.view.Texts(attribute.Scope{}, s.Link), lifetimeOf(s.view.Entry())
	}
	if s.WithValues {
		r.Attributes, _ = s.view.Copy(math.MaxInt)
	}
	for _, name := range s.Return {
		add := func(text []byte) bool {
			r.Attributes = r.Attributes.Add(name, text)
			return true
		}
		if measure := s.measure(name); measure != nil {
			measure.Any(&s.view, add)
		} else if text, found := s.view.Get(name); found {
			add(text)
		}
	}
	if s.Describe != nil {
		r.Description = s.Describe(&s.view)
	}
	s.Tx.Borrow(r.bytes() - bare)
	return r
}

func (r *Row) bytes() int {
	const roundingBytes, linkBytes = 16, 32
	bytes := roundingBytes + cap(r.Item) + cap(r.Attributes) + cap(r.Description)
	for _, text := range r.Links {
		bytes += linkBytes + len(text)
	}
	return bytes
}
