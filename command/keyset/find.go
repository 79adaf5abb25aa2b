package keyset

import (
	"cmp"
	"errors"
	"math/bits"

	"gridis/command"
	"gridis/command/wire"
	"gridis/query"
	"gridis/store"
)

const (
	defaultPage = 100
	maxReturned = 1024
)

// finding is the options of KEYSET.QBE.
type finding struct {
	query.Shape
	cursor           []byte
	pageSize, offset int
	include          [][]byte
}

func find(c *command.Call) error {
	queries, err := newQueries(c)
	if err != nil {
		return err
	}
	f, err := readFind(c)
	if err != nil {
		return err
	}
	q := queries[0]
	*q.Shape = f.Shape
	var rows []query.Row
	switch {
	case len(queries) > 1 && (f.cursor != nil || f.include != nil):
		return errors.New("CURSOR and INCLUDE need a single keyset; to page through several, use SORTBY with OFFSET")
	case f.cursor != nil:
		q.Shape.Limit = min(cmp.Or(f.pageSize, defaultPage), q.search.MaxResults)
		rows, err = page(c, q, f.cursor)
	default:
		rows, err = findInEach(c, queries, f)
	}
	switch {
	case err != nil:
		return err
	case f.include != nil:
		return writeFamilies(c, q.search.Keyset, rows, f.include)
	}
	writeRows(c, rows, f.WithValues || f.Return != nil)
	return nil
}

func findInEach(c *command.Call, queries []*Query, f finding) ([]query.Row, error) {
	if f.Limit > 0 {
		f.Limit += f.offset
	}
	parts := make([][]query.Row, len(queries))
	for i, q := range queries {
		*q.Shape = f.Shape
		var err error
		if parts[i], err = findAll(c, q, findRows); err != nil {
			return nil, err
		}
	}
	rows, err := queries[0].merge(parts)
	return rows[min(f.offset, len(rows)):], err
}

func readFind(c *command.Call) (f finding, err error) {
	o := readOptions(c, 2)
	for o.More() {
		switch {
		case o.once("WITHVALUES", "RETURN"):
			f.WithValues = true
		case o.once("RETURN", "WITHVALUES"):
			f.Return = readNames(o)
		case o.once("CURSOR", "LIMIT", "OFFSET"):
			f.cursor = o.value()
		case o.once("COUNT"):
			f.pageSize = o.count()
		case o.once("OFFSET", "CURSOR"):
			f.offset = o.offset()
		case o.repeated("INCLUDE"):
			f.include = o.another(f.include, o.value())
		default:
			readOrder(o, &f.Shape)
		}
	}
	if f.cursor == nil && f.pageSize != 0 {
		o.Fail(errors.New("COUNT is the size of a page, so it needs CURSOR; without one, use LIMIT"))
	}
	f.WithValues = f.WithValues || f.include != nil && f.Return == nil
	return f, o.Err()
}

// readNames leaves out repeats, which a map cannot hold.
func readNames(o *options) (names [][]byte) {
	seen := map[string]bool{}
	for range o.between(1, maxReturned) {
		if name := o.value(); !seen[string(name)] {
			seen[string(name)], names = true, append(names, name)
		}
	}
	return names
}

var (
	findRows   = command.NewPart("keyset.find", QueryFormat, rowsFormat, searching((*query.Search).Find))
	countRows  = command.NewPart("keyset.count", QueryFormat, wire.Int, searching((*query.Search).Count))
	takeSample = command.NewPart("keyset.sample", QueryFormat, command.SampleFormat, searching((*query.Search).Sample))
)

func findAll(c *command.Call, q *Query, part *command.Part[*Query, []query.Row]) ([]query.Row, error) {
	if err := q.prepareScores(c); err != nil {
		return nil, err
	}
	parts, err := part.Gather(c, q, store.AllShards)
	if err != nil {
		return nil, err
	}
	return q.merge(parts)
}

func (q *Query) merge(parts [][]query.Row) ([]query.Row, error) {
	if len(parts) == 1 {
		return parts[0], nil
	}
	return q.search.Merge(parts...)
}

func count(c *command.Call) error {
	queries, err := newQueries(c)
	total := 0
	for i := 0; i < len(queries) && err == nil; i++ {
		var n int
		n, err = sum(c, queries[i], countRows)
		total += n
	}
	c.Reply.Int(total)
	return err
}

func explain(c *command.Call) error {
	q, err := NewQuery(c, c.Args[0], c.Args[1], command.Reads)
	if err != nil {
		return err
	}
	s := q.search
	if err := readExplain(c, &s.Shape); err != nil {
		return err
	}
	p, err := s.PlanAll(command.Sampler(c, takeSample, q))
	if err != nil {
		return err
	}
	w := c.Reply
	w.Map(4)
	w.Field("plan").String(p.Method.String())
	w.Field("index").BulkOrNull(p.Index())
	w.Field("shards").Int(bits.OnesCount32(uint32(p.Shards)))
	w.Field("suggested-index").BulkOrNull(s.Advice(p))
	return nil
}

func readExplain(c *command.Call, s *query.Shape) error {
	o := readOptions(c, 2)
	for o.More() {
		readOrder(o, s)
	}
	return o.Err()
}
