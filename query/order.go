package query

import (
	"bytes"
	"slices"

	"gridis/query/attribute"
	"gridis/query/example"
	"gridis/query/schema"
	"gridis/query/value"
)

// SortKey is one SORTBY.
type SortKey struct {
	Attribute  []byte
	Descending bool
	// By, if not nil, gives the values instead, and Attribute is its ID or nil. Entries that have none then come last in either direction.
	By attribute.Reading
}

// ByKey is the Order of the keys alone.
var ByKey = []SortKey{{By: nothing{}}}

type nothing struct{}

func (nothing) Any(*attribute.View, func([]byte) bool) bool { return false }

// The attributes that a search gives to its matches.
var (
	Score    = []byte("$score")
	Distance = []byte("$distance")
)

func (s *Shape) sorted() bool { return len(s.Order) > 0 }

func (s *Shape) descending() bool { return s.sorted() && s.Order[0].Descending }

func (s *Shape) sortedByKey() bool { return s.sorted() && s.Order[0].By == nothing{} }

// WantsScores reports whether the Shape has a use for Statistics.
func (s *Search) WantsScores() bool {
	return s.Example.HasTerms() && (slices.ContainsFunc(s.Order, func(key SortKey) bool { return bytes.Equal(key.Attribute, Score) }) ||
		slices.ContainsFunc(s.Return, func(name []byte) bool { return bytes.Equal(name, Score) }))
}

// ScoreOf is for an entry that matches.
func (s *Search) ScoreOf(v *attribute.View) float64 {
	return s.Example.Score(v, s.Keyset.Schema, s.Scorer, &s.Corpus)
}

// measure returns nil unless a name is that of an attribute that the search gives.
func (s *Search) measure(name []byte) attribute.Reading {
	switch {
	case bytes.Equal(name, Distance) && len(s.Example.Near) > 0:
		return s.Example.Near[0]
	case bytes.Equal(name, Score) && s.Example.HasTerms():
		return example.Measure(func(v *attribute.View) (float64, bool) { return s.ScoreOf(v), true })
	}
	return nil
}

// sortedBy is what an index would call a sort key, and its reading, which is nil for a plain attribute.
func (s *Search) sortedBy(key SortKey) (id []byte, reading attribute.Reading) {
	if key.By != nil || s.Keyset.Schema == nil {
		return key.Attribute, key.By
	}
	if f := s.Keyset.Schema.Field(key.Attribute); f != nil && f.Type == schema.TypeNumeric {
		return f.ID, f
	}
	return key.Attribute, s.measure(key.Attribute)
}

// isOrderedBy reports whether the wanted order is that of just these attributes, or its reverse. That is of use only to a search that may stop early.
func (s *Search) isOrderedBy(attributes [][]byte) bool {
	return s.Limit > 0 && !s.counts && slices.EqualFunc(s.Order, attributes, func(key SortKey, name []byte) bool {
		id, _ := s.sortedBy(key)
		return key.Descending == s.descending() && bytes.Equal(id, name)
	})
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

// appendItem is for the entry in the view. One with several values is sorted by the least.
func (s *Search) appendItem(dst []byte) []byte {
	for _, key := range s.Order {
		start := len(dst)
		if id, reading := s.sortedBy(key); reading == nil {
			dst = append(dst, s.ranks.Of(&s.view, id)[0]...)
		} else {
			dst = append(dst, s.ranks.From(&s.view, reading)[0]...)
		}
		if key.By != nil && key.Descending && value.Missing.Contains(dst[start:]) {
			dst = value.AppendLeast(dst[:start])
		}
		if key.Descending != s.descending() {
			value.Reverse(dst[start:])
		}
	}
	return append(dst, s.view.Key()...)
}
