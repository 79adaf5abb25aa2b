package key

import (
	"math"

	"gridis/command"
	"gridis/glob"
	"gridis/resp"
	"gridis/store"
)

// maxScanStep is the most keys that SCAN visits under one lock.
const maxScanStep = 1024

func scan(c *command.Call) error {
	s, err := command.NewScan(c.Args[0])
	if err != nil {
		return err
	}
	var wanted []byte
	o := command.ReadOptions(c.Args[1:])
	for o.More() {
		if o.Accept("TYPE") {
			wanted = o.Next()
		} else {
			s.ReadOption(&o)
		}
	}
	if o.Err() != nil {
		return o.Err()
	}

	start, found := c.Reply.Len(), 0
	visit := func(e *store.Entry) {
		if s.Count--; s.Matches(e.Key()) && (wanted == nil || command.Is(wanted, e.Kind().String())) {
			c.Reply.Bulk(e.Key())
			found++
		}
	}
	cursor := store.Cursor(s.Cursor)
	if cursor.Shard() == 0 {
		cursor, s.Count = 0, 0
	}
	if c.Coordinates() {
		return c.Relay(cursor.Shard())
	}
	for s.Count > 0 {
		if served := c.Serves().Covers(cursor.Shard()); !served && !c.Client.Direct {
			break // the next call goes to its leader
		} else if !served {
			if cursor = store.CursorAt((cursor.Shard().First()+1)%store.ShardCount, 0); cursor == 0 {
				break
			}
			continue
		}
		err := c.Locked(cursor.Shard(), func() error {
			cursor = c.Tx.Scan(cursor, min(s.Count, maxScanStep), visit)
			return nil
		})
		if err != nil {
			return err
		}
		if cursor == 0 {
			break
		}
	}
	command.InsertCursor(c.Reply, start, uint64(cursor), found)
	return nil
}

func keys(c *command.Call) error {
	start, found := c.Reply.Len(), 0
	visit := func(e *store.Entry) {
		if glob.Match(c.Args[0], e.Key()) {
			c.Reply.Bulk(e.Key())
			found++
		}
	}
	for shard := range c.Tx.Locked().All() {
		c.Tx.Scan(store.CursorAt(shard, 0), math.MaxInt, visit)
	}
	c.Reply.Insert(start, (*resp.Writer).Array, found)
	return nil
}

func randomKey(c *command.Call) error {
	if key, found := c.Tx.RandomKey(); found {
		c.Reply.Bulk(key)
	} else {
		c.Reply.Null()
	}
	return nil
}
