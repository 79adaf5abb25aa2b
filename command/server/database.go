package server

import (
	"math"

	"gridis/command"
	"gridis/resp"
)

func databaseSize(c *command.Call) error {
	c.Reply.Int(c.Tx.Size(c.Tx.DB()).Keys)
	return nil
}

func flushDatabase(c *command.Call) error { return flush(c, c.Tx.DB(), c.Tx.DB()+1) }

func flushAll(c *command.Call) error { return flush(c, 0, c.Instance.Settings().Databases) }

// flush always frees in the background, so ASYNC and SYNC mean the same.
func flush(c *command.Call, first, end int) error {
	if !command.IsFlushMode(c.Args) {
		return command.ErrSyntax
	}
	for db := first; db < end; db++ {
		// Flushing nothing is still announced, once, unless this member's share is no shard at all.
		if db == c.Tx.DB() && c.Tx.Locked() != 0 || c.Tx.Size(db).Keys > 0 {
			c.Tx.Flush(db)
		}
	}
	c.Reply.OK()
	return nil
}

func swapDatabases(c *command.Call) error {
	o := command.ReadOptions(c.Args)
	a := int(o.IntIn(math.MinInt32, math.MaxInt32, resp.Error("ERR invalid first DB index")))
	b := int(o.IntIn(math.MinInt32, math.MaxInt32, resp.Error("ERR invalid second DB index")))
	switch {
	case o.Err() != nil:
		return o.Err()
	case min(a, b) < 0 || max(a, b) >= c.Instance.Settings().Databases:
		return command.ErrDatabase
	case a != b:
		c.Tx.Swap(a, b)
	}
	c.Reply.OK()
	return nil
}
