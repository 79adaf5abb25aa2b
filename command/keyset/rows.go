package keyset

import (
	"gridis/command"
	"gridis/query"
)

// readOrder takes SORTBY or LIMIT. Anything else is unknown.
func readOrder(o *options, s *query.Shape) {
	switch {
	case o.repeated("SORTBY"):
		s.Order = append(s.Order, o.sortKey())
	case o.once("LIMIT", "CURSOR"):
		s.Limit = o.count()
	default:
		o.unknown()
	}
}

func keysOfRows(rows []query.Row) [][]byte {
	keys := make([][]byte, len(rows))
	for i := range rows {
		keys[i] = rows[i].Key
	}
	return keys
}

func writeRows(c *command.Call, rows []query.Row, withAttributes bool) {
	c.Reply.Array(len(rows))
	for _, row := range rows {
		c.Tx.Work(1)
		if withAttributes {
			c.Reply.Array(2)
			c.Reply.Bulk(row.Key)
			command.WriteAttributes(c.Reply, row.Attributes)
		} else {
			c.Reply.Bulk(row.Key)
		}
	}
}
