package search

import (
	"bytes"
	"errors"
	"math"
	"slices"

	"gridis/command"
	"gridis/command/wire"
	"gridis/query"
	"gridis/query/example"
	"gridis/query/value"
	"gridis/store"
)

// searching turns a method of query.Search into the function of a Part.
func searching[Out any](method func(*query.Search, store.Shards) (Out, error)) command.PartFunc[*request, Out] {
	return func(c *command.Call, r *request, shards store.Shards) (out Out, err error) {
		if err = r.open(c); err == nil {
			err = r.shape(c)
		}
		if err != nil {
			return out, err
		}
		if r.Limit == 0 {
			r.search.MaxResults = math.MaxInt // the matches are not the reply, so only memory bounds them
		}
		out, err = method(r.search, shards)
		if errors.Is(err, query.ErrAbandoned) && r.TimeoutMillis > 0 {
			err = errTimeout
		}
		return out, err
	}
}

var (
	rowsFormat = wire.Slice(command.RowFormat)

	gatherCorpus = command.NewPart("search.statistics", requestFormat, command.StatisticsFormat, searching((*query.Search).Statistics))
	gatherCount  = command.NewPart("search.count", requestFormat, wire.Int, searching((*query.Search).Count))
	gatherSample = command.NewPart("search.sample", requestFormat, command.SampleFormat, searching((*query.Search).Sample))
	gatherRows   = command.NewPart("search.find", requestFormat, rowsFormat, searching((*query.Search).Find))
	gatherTop    = command.NewPart("search.top", requestFormat, func(c *wire.Coder, r *query.Ranking) {
		rowsFormat(c, &r.Rows)
		wire.Int(c, &r.Total)
	}, searching((*query.Search).Top))
)

// prepare opens and shapes the search on the member that coordinates it, and gathers what its scores need.
func (r *request) prepare(c *command.Call) error {
	if err := r.open(c); err != nil {
		return err
	}
	if r.parsed.HasTerms() && (r.Scores || r.ranksByScore()) {
		parts, err := gatherCorpus.Gather(c, r, store.AllShards)
		if err != nil {
			return err
		}
		r.Corpus = example.Sum(parts)
	}
	return r.shape(c)
}

// count is how many documents match.
func (r *request) count(c *command.Call) (total int, err error) {
	if err := r.open(c); err != nil {
		return 0, err
	}
	counts, err := gatherCount.Gather(c, r, store.AllShards)
	for _, n := range counts {
		total += n
	}
	if r.parsed.KNN != nil {
		total = min(total, r.parsed.K)
	}
	return total, err
}

// find gives the matches in order, up to the Limit, and how many there are in all.
func (r *request) find(c *command.Call) (matches []match, total int, err error) {
	if err := r.prepare(c); err != nil || r.parsed.KNN != nil && r.parsed.K == 0 {
		return nil, 0, err
	}
	if r.Limit == 0 || r.parsed.KNN != nil {
		return r.findAll(c)
	}
	rankings, err := gatherTop.Gather(c, r, store.AllShards)
	if err != nil {
		return nil, 0, err
	}
	var parts [][]query.Row
	for _, ranking := range rankings {
		parts, total = append(parts, ranking.Rows), total+ranking.Total
	}
	matches, err = r.merge(c, parts)
	return matches, total, err
}

// findAll is find for a search that counts no more than it returns.
func (r *request) findAll(c *command.Call) (matches []match, total int, err error) {
	parts, err := gatherRows.Gather(c, r, store.AllShards)
	if err != nil {
		return nil, 0, err
	}
	r.search.MaxResults = math.MaxInt
	matches, err = r.merge(c, parts)
	if r.parsed.KNN != nil && r.SortBy != nil {
		slices.SortStableFunc(matches, func(a, b match) int { return compareSortKeys(a.SortKey, b.SortKey, r.Descending) })
	}
	if total = len(matches); 0 < r.Limit && r.Limit < total {
		matches = matches[:r.Limit]
	}
	return matches, total, err
}

func (r *request) merge(c *command.Call, parts [][]query.Row) (_ []match, err error) {
	rows := parts[0]
	if len(parts) > 1 {
		if rows, err = r.search.Merge(parts...); err != nil {
			return nil, err
		}
	}
	return matchesOf(c, rows)
}

// compareSortKeys puts those that are missing last, in either direction.
func compareSortKeys(a, b []byte, descending bool) int {
	if a == nil || b == nil {
		return len(b) - len(a)
	}
	if descending {
		a, b = b, a
	}
	return value.Compare(bytes.TrimPrefix(a, []byte("#")), bytes.TrimPrefix(b, []byte("#")))
}
