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
	case e.Kind() == store.Array:
		c.Reply.String("sliced-array")
	case e.Kind() == store.JSON || e.Kind() == store.VectorSet:
		c.Reply.String("raw") // as for any type that Redis has in a module
	case e.Object() == nil:
		c.Reply.String("listpack")
	default:
		c.Reply.String(largeEncodings[e.Kind()])
	}
	return nil
}

const switchingNote resp.Error = "Please note that when switching between policies at runtime LRU and LFU data will take some time to adjust."

func idleTime(c *command.Call, e *store.Entry) error {
	if c.Tenant.Store.Policy().CountsFrequency() {
		return "ERR An LFU maxmemory policy is selected, idle time not tracked. " + switchingNote
	}
	c.Reply.Int64(e.IdleSeconds())
	return nil
}

func frequency(c *command.Call, e *store.Entry) error {
	if !c.Tenant.Store.Policy().CountsFrequency() {
		return "ERR An LFU maxmemory policy is not selected, access frequency not tracked. " + switchingNote
	}
	c.Reply.Int(e.Frequency())
	return nil
}

func references(c *command.Call, _ *store.Entry) error {
	c.Reply.Int(1)
	return nil
}
