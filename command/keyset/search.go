package keyset

import (
	"gridis/command"
	"gridis/query"
	"gridis/query/attribute"
	"gridis/query/example"
	"gridis/resp"
)

// NewSearch starts a search, with any $has evaluated, for a command of ScopeShards.
// It leaves out the keys to which the user lacks access, and if that is more than
// reading, it holds the example to the rules for writing.
func NewSearch(c *command.Call, keyset, text []byte, access command.Access) (*query.Search, error) {
	k, err := c.Tenant.Keysets.Resolve(keyset)
	if err != nil {
		return nil, err
	}
	settings := c.Engine.Settings()
	e, err := example.Parse(text, example.Rules{MaxBytes: settings.ExampleBytes, MaxDepth: settings.ExampleDepth, ForWriting: access != command.Reads})
	if err != nil {
		return nil, err
	}
	s := &query.Search{
		Tx: c.Tx, Caller: c, MaxResults: settings.QueryResults, Keyset: k, Example: e,
		Visible: func(key []byte) bool { return c.MayAccess(key, access) },
	}
	return s, s.ResolveHas(&c.Tenant.Keysets, func(key []byte) bool { return c.MayAccess(key, command.Reads) })
}

// readOrder takes SORTBY or LIMIT. Anything else is unknown.
func readOrder(o *options, s *query.Search) {
	switch {
	case o.once("SORTBY"):
		s.SortBy = o.value()
		s.Descending = !o.Accept("ASC") && o.Accept("DESC")
	case o.once("LIMIT", "CURSOR"):
		s.Limit = o.count()
	default:
		o.unknown()
	}
}

func writeRows(c *command.Call, rows []query.Row, withAttributes bool) {
	c.Reply.Array(len(rows))
	for _, row := range rows {
		if c.Tx.Work(1); withAttributes {
			c.Reply.Array(2)
			c.Reply.Bulk(row.Key)
			writeAttributes(c.Reply, row.Attributes)
		} else {
			c.Reply.Bulk(row.Key)
		}
	}
}

func writeAttributes(w *resp.Writer, m attribute.Map) {
	w.Map(m.Len())
	for name, text := range m.All() {
		w.Bulk(name)
		w.Bulk(text)
	}
}

func writeOrNull(w *resp.Writer, text []byte) {
	if text == nil {
		w.Null()
	} else {
		w.Bulk(text)
	}
}
