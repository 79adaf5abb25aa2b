package key

import (
	"gridis/command"
	"gridis/resp"
	"gridis/store"
)

func describe(reply func(*command.Call, *store.Entry) error) func(*command.Call) error {
	return func(c *command.Call) error {
		if e := c.Tx.Find(c.Args[0]); e.Exists() {
			return reply(c, &e)
		}
		c.Reply.Null()
		return nil
	}
}

var largeEncodings = map[store.Kind]string{
	store.List: "quicklist", store.Set: "hashtable", store.Hash: "hashtable", store.SortedSet: "skiplist",
}

func encoding(c *command.Call, e *store.Entry) error {
	switch {
	case e.Kind() == store.String:
		c.Reply.String("embstr") // every string is in its key's record
	case e.Kind() == store.Stream:
		c.Reply.String("stream")
	case e.Object() == nil:
		c.Reply.String("listpack")
	default:
		c.Reply.String(largeEncodings[e.Kind()])
	}
	return nil
}

func idleTime(c *command.Call, e *store.Entry) error {
	c.Reply.Int64(e.IdleSeconds())
	return nil
}

func frequency(*command.Call, *store.Entry) error {
	return resp.Error("ERR An LFU maxmemory policy is not selected, access frequency not tracked. " +
		"Please note that when switching between policies at runtime LRU and LFU data will take some time to adjust.")
}

func references(c *command.Call, _ *store.Entry) error {
	c.Reply.Int(1)
	return nil
}
