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

func find(c *command.Call) error {
	q, err := NewQuery(c, c.Args[0], c.Args[1], command.Reads)
	if err != nil {
		return err
	}
	s := q.search
	cursor, pageSize, err := readFind(c, &s.Shape)
	if err != nil {
		return err
	}
	if cursor != nil {
		s.Limit = min(cmp.Or(pageSize, defaultPage), s.MaxResults)
		return page(c, q, cursor)
	}
	rows, err := findAll(c, q, findRows)
	if err == nil {
		writeRows(c, rows, s.WithValues || s.Return != nil)
	}
	return err
}

func readFind(c *command.Call, s *query.Shape) (cursor []byte, pageSize int, err error) {
	o := readOptions(c, 2)
	for o.More() {
		switch {
		case o.once("WITHVALUES", "RETURN"):
			s.WithValues = true
		case o.once("RETURN", "WITHVALUES"):
			s.Return = readNames(o)
		case o.once("CURSOR", "LIMIT"):
			cursor = o.value()
		case o.once("COUNT"):
			pageSize = o.count()
		default:
			readOrder(o, s)
		}
	}
	if cursor == nil && pageSize != 0 {
		o.Fail(errors.New("COUNT is the size of a page, so it needs CURSOR; without one, use LIMIT"))
	}
	return cursor, pageSize, o.Err()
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
	findRows  = command.NewPart("keyset.find", QueryFormat, rowsFormat, searching((*query.Search).Find))
	countRows = command.NewPart("keyset.count", QueryFormat, wire.Int, searching((*query.Search).Count))
)

func findAll(c *command.Call, q *Query, part *command.Part[*Query, []query.Row]) ([]query.Row, error) {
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

func count(c *command.Call) error { return replySum(c, countRows, command.Reads) }

func explain(c *command.Call) error {
	q, err := NewQuery(c, c.Args[0], c.Args[1], command.Reads)
	if err != nil {
		return err
	}
	s := q.search
	if err := readExplain(c, &s.Shape); err != nil {
		return err
	}
	p, err := s.Plan(store.AllShards)
	if err != nil {
		return err
	}
	w := c.Reply
	w.Map(4)
	w.Field("plan").String(p.Method.String())
	writeOrNull(w.Field("index"), p.Index())
	w.Field("shards").Int(bits.OnesCount32(uint32(p.Shards)))
	writeOrNull(w.Field("suggested-index"), s.Advice(p))
	return nil
}

func readExplain(c *command.Call, s *query.Shape) error {
	o := readOptions(c, 2)
	for o.More() {
		readOrder(o, s)
	}
	return o.Err()
}
