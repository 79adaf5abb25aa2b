package query

import (
	"slices"

	"gridis/query/example"
	"gridis/query/value"
	"gridis/store"
)

// Ranking is the first of a search's matches, and how many there are in all.
type Ranking struct {
	Rows  []Row
	Total int
}

// Top is Find and Count together, for a search that has an Order and a Limit.
func (s *Search) Top(shards store.Shards) (r Ranking, err error) {
	r.Rows, err = s.findInOrder(shards)
	switch {
	case err != nil:
		return r, err
	case len(r.Rows) == s.Limit:
		r.Total, err = s.Count(shards)
		r.Total = max(r.Total, len(r.Rows)) // some may have gone meanwhile
		return r, err
	}
	s.counts = true
	defer func() { s.counts = false }()
	r.Rows, err = s.Find(shards)
	r.Total = s.met
	return r, err
}

// findInOrder gives the first of the matches that have a value to sort by, if an index has them in order. Otherwise it gives none.
func (s *Search) findInOrder(shards store.Shards) ([]Row, error) {
	id, reading := s.sortedBy(s.Order[0])
	if s.readyIndex(id) == nil {
		return nil, nil
	}
	whole := s.Example
	s.Example = whole.And(example.Having(id, reading))
	defer func() { s.Example = whole }()
	return planned(s, shards, func(p *Plan) ([]Row, error) {
		if p.Method != InOrder {
			return nil, nil
		}
		return s.find(p, value.Everything)
	})
}

// Statistics gathers what the scores of the search need.
func (s *Search) Statistics(shards store.Shards) (example.Statistics, error) {
	text, terms := &s.Keyset.Schema.Text, s.Example.Terms()
	total := example.Statistics{Holders: make([]int, len(terms))}
	for shard := range shards.All() {
		words, lengths, counted := s.readyIndex(text.ID), s.readyIndex(lengthID(text)), false
		err := s.locked(1<<shard, func() error {
			catchUp(s.Tx)
			// The indexes would tell what words the keys have that are hidden from the user.
			counted = words != nil && lengths != nil && words.ready() && lengths.ready() && s.ReadsAllUnder(s.Keyset.Pattern.Prefix())
			if part, written := s.Tx.DBSlice(s.Tx.DB(), shard); counted && written {
				s.countTerms(&total, terms, shelvesOf(part)[words], shelvesOf(part)[lengths])
			}
			return nil
		})
		if err == nil && !counted {
			err = s.scanTerms(&total, terms, shard)
		}
		if err != nil {
			return total, err
		}
	}
	return total, nil
}

func (s *Search) countTerms(total *example.Statistics, terms []value.Spans, words, lengths *shelf) {
	if words == nil || lengths == nil {
		return
	}
	total.Entries, total.Length = total.Entries+lengths.Len(), total.Length+lengths.sum
	for i, spans := range terms {
		for _, span := range spans {
			n := words.Count(span)
			total.Holders[i] += n
			s.Tx.Work(seekWork + n/8)
		}
	}
}

func (s *Search) scanTerms(total *example.Statistics, terms []value.Spans, shard int) error {
	all := &Search{Tx: s.Tx, Caller: s.Caller, Registry: s.Registry, Visible: s.Visible, ReadsAllUnder: s.ReadsAllUnder, Keyset: s.Keyset, Example: example.Everything()}
	text := &s.Keyset.Schema.Text
	return all.each(&Plan{Shards: 1 << shard}, func() {
		total.Entries++
		total.Length += text.In(&all.view).Length
		ranks := all.ranks.From(&all.view, text)
		for i, spans := range terms {
			total.Holders[i] += len(slices.DeleteFunc(slices.Clone(ranks), func(rank []byte) bool { return !spans.Contains(rank) }))
			all.view.Work += len(ranks) / 4
		}
	}, func() error { return nil })
}
