package search

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"time"

	"gridis/command"
	"gridis/query"
	"gridis/query/attribute"
	"gridis/query/example"
	"gridis/query/schema"
	"gridis/query/words"
	"gridis/resp"
)

// This file turns a request into a query.Search.

// open finds the index and parses the query, unless this member has already.
func (r *request) open(c *command.Call) error {
	if r.search != nil {
		return nil
	}
	k, err := findIndex(c, r.Index)
	if err != nil {
		return err
	}
	r.Index = []byte(k.Name) // an alias may move meanwhile
	if err := r.parse(c, k.Schema); err != nil {
		return err
	}
	r.search = c.NewSearch(k, r.parsed.Example, command.Reads)
	if r.TimeoutMillis > 0 {
		r.search.Caller = timed{c, time.Now().Add(time.Duration(r.TimeoutMillis) * time.Millisecond)}
	}
	return nil
}

// timed is a caller that gives up at a deadline.
type timed struct {
	*command.Call
	deadline time.Time
}

func (t timed) Abandoned() bool { return time.Now().After(t.deadline) || t.Call.Abandoned() }

const errTimeout resp.Error = "Timeout limit was reached"

func (r *request) parse(c *command.Call, s *schema.Schema) (err error) {
	syntax := example.Syntax{
		Rules: c.ExampleRules(r.Text, s), Dialect: r.Dialect, Params: map[string][]byte{}, Language: s.Text.Language,
		KeepStopWords: r.KeepStopWords, Slop: r.Slop, InOrder: r.InOrder, Fields: schema.AllFields,
	}
	for pair := range slices.Chunk(r.Params, 2) {
		syntax.Params[string(pair[0])] = pair[1]
	}
	if r.Language != nil {
		if syntax.Language, err = words.FindLanguage(r.Language); err != nil {
			return err
		}
	}
	if r.Verbatim {
		syntax.Language = nil
	}
	if len(r.InFields) > 0 {
		syntax.Fields = 0
	}
	for _, name := range r.InFields {
		syntax.Fields |= s.Text.MaskOf(s.Field(name))
	}
	if r.parsed, err = example.ParseSearch(r.Text, syntax); err != nil {
		return err
	}
	const copies = 8 // a byte of a vector may become two floats
	c.Tx.Borrow(copies * r.parsed.ParamBytes)
	for _, text := range r.Filters {
		filter, err := example.ParseSearch(text, example.Syntax{Rules: syntax.Rules, Dialect: 2})
		if err != nil {
			return faultIn(fmt.Sprintf("the filter %.128s", text), err)
		}
		r.parsed.Example = r.parsed.And(filter.Example)
	}
	if r.InKeys != nil {
		r.parsed.Example = r.parsed.And(example.Among(attribute.Key, query.TextsOf(r.InKeys)))
	}
	return nil
}

// faultIn says which part of a request is at fault. It does not wrap, since only a wrapped resp.Error would be the reply.
func faultIn(part string, err error) error { return errors.New("in " + part + ": " + err.Error()) }

// distances lists the names of those that the query yields. It must be open.
func (r *request) distances() (names [][]byte) {
	for _, n := range r.parsed.Near {
		if n.Name != "" {
			names = append(names, []byte(n.Name))
		}
	}
	return names
}

func (r *request) distance(name []byte) *example.Near {
	if at := slices.IndexFunc(r.parsed.Near, func(n *example.Near) bool { return n.Name != "" && n.Name == string(name) }); at >= 0 {
		return r.parsed.Near[at]
	}
	return nil
}

// sortKey is that of SortBy.
func (r *request) sortKey() (query.SortKey, error) {
	if n := r.distance(r.SortBy); n != nil {
		return query.SortKey{By: n, Descending: r.Descending}, nil
	}
	s := r.search.Keyset.Schema
	f, err := s.Property(r.SortBy)
	switch {
	case err != nil || s.Field(r.SortBy) == nil && !bytes.Equal(f.Source.Identifier, attribute.Key):
		return query.SortKey{}, resp.Error(fmt.Sprintf("Property `%.64s` not loaded nor in schema", r.SortBy))
	case f.Type == schema.TypeNumeric:
		return query.SortKey{Attribute: f.ID, By: f, Descending: r.Descending}, nil
	}
	return query.SortKey{By: f.Order(), Descending: r.Descending}, nil
}

func (r *request) ranksByScore() bool {
	return r.Ranked && r.SortBy == nil && r.parsed.KNN == nil && (r.parsed.HasTerms() || r.search.Keyset.Schema.Rule.ScoreSource != nil)
}

// shape gives the open search its order, its limit, and what it is to say of each match.
func (r *request) shape(c *command.Call) (err error) {
	s, key := r.search, query.ByKey[0]
	if r.SortBy != nil {
		if key, err = r.sortKey(); err != nil {
			return err
		}
	}
	if s.Describe, err = r.describer(c, key); err != nil {
		return err
	}
	s.Corpus, s.Scorer, s.Limit = r.Corpus, r.Scorer, r.Limit
	switch {
	case r.parsed.KNN != nil:
		key, s.Limit = query.SortKey{By: r.parsed.KNN}, r.parsed.K
	case r.ranksByScore(): // negated, so that ties are in the order of their keys
		key.By = example.Measure(func(v *attribute.View) (float64, bool) { return -s.ScoreOf(v), true })
	}
	s.Order = []query.SortKey{key}
	return nil
}
