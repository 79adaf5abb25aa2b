package keyset

import (
	"gridis/command"
	"gridis/query"
	"gridis/store"
)

type pageRequest struct {
	Query  *Query
	Cursor []byte
}

type pageOfRows struct {
	Rows []query.Row
	Next []byte
}

var readPage = command.NewPart("keyset.page", pageRequestFormat, pageFormat, func(c *command.Call, r pageRequest, shards store.Shards) (p pageOfRows, err error) {
	s, err := r.Query.Search(c)
	if err != nil {
		return p, err
	}
	cursor, err := s.ParseCursor(r.Cursor)
	if err == nil {
		p.Rows, cursor, err = s.Page(cursor, shards)
	}
	p.Next = s.FormatCursor(cursor)
	return p, err
})

// page begins the reply, with the next cursor, and returns the rows that are to follow.
func page(c *command.Call, q *Query, text []byte) ([]query.Row, error) {
	s, gather := q.search, pageInTurn
	if len(s.Order) > 0 {
		gather = pageInOrder
	}
	cursor, err := s.ParseCursor(text)
	if err == nil {
		cursor, err = s.Begin(cursor, command.Sampler(c, takeSample, q))
	}
	if err == nil {
		err = q.prepareScores(c)
	}
	if err != nil {
		return nil, err
	}
	rows, next, err := gather(c, q, cursor)
	c.Reply.Array(2)
	c.Reply.Bulk(s.FormatCursor(next))
	return rows, err
}

// pageInOrder reads a page of a sorted query: it asks every leader for a page, and keeps the first rows of them all.
func pageInOrder(c *command.Call, q *Query, cursor query.Cursor) ([]query.Row, query.Cursor, error) {
	pages, err := readPage.Gather(c, pageRequest{q, q.search.FormatCursor(cursor)}, store.AllShards)
	if err != nil {
		return nil, cursor, err
	}
	var parts [][]query.Row
	for _, p := range pages {
		parts = append(parts, p.Rows)
	}
	rows, err := q.search.Merge(parts...)
	return rows, q.search.After(cursor, rows), err
}

// pageInTurn reads a page of an unsorted query: it asks one shard's leader after another, until the page is full.
func pageInTurn(c *command.Call, q *Query, cursor query.Cursor) (rows []query.Row, _ query.Cursor, err error) {
	for s := q.search; s.Limit > 0 && !cursor.Ended() && err == nil; {
		shards := store.AllShards
		if c.Coordinates() {
			shards = 1 << cursor.Shard
		}
		pages, failure := readPage.Gather(c, pageRequest{q, s.FormatCursor(cursor)}, shards)
		if failure != nil {
			return nil, cursor, failure
		}
		rows, s.Limit = append(rows, pages[0].Rows...), s.Limit-len(pages[0].Rows)
		cursor, err = s.ParseCursor(pages[0].Next)
	}
	return rows, cursor, err
}
