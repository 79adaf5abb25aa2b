package processor

import (
	"errors"
	"fmt"
	"math"

	"gridis/command"
	"gridis/command/keyset"
	"gridis/resp"
	"gridis/store"
)

func invoke(c *command.Call) error {
	v, err := c.Tenant.Lua.Processors.Find(c.Args[0])
	if err != nil {
		return err
	}
	call := c.Script(c.Args[1:2], c.Args[2:])
	return c.Tenant.Lua.Processors.Invoke(&call, v)
}

func invokeAtomic(c *command.Call) error {
	keys, args, err := keysAndArgs(c)
	if err != nil {
		return err
	}
	v, err := c.Tenant.Lua.Processors.Find(c.Args[0])
	if err != nil {
		return err
	}
	call := c.Script(keys, args)
	return c.Tenant.Lua.Processors.InvokeAtomic(&call, v)
}

func invokeKeys(c *command.Call) error {
	keys, args, err := keysAndArgs(c)
	if err != nil {
		return err
	}
	b, err := newBatch(c, args)
	if err != nil {
		return err
	}
	seen := make(map[string]bool, len(keys))
	for _, key := range keys {
		if seen[string(key)] {
			continue
		}
		seen[string(key)] = true
		if err := c.Locked(store.ShardOf(key), func() error { b.invoke(key); return nil }); err != nil {
			b.fail(key, err)
		}
	}
	b.reply()
	return nil
}

var errAbandoned = errors.New("the client has gone")

func invokeAll(c *command.Call) error {
	b, err := newBatch(c, c.Args[3:])
	if err != nil {
		return err
	}
	search, err := keyset.NewSearch(c, c.Args[1], c.Args[2], command.Updates)
	if err != nil {
		return err
	}
	err = search.EachKey(store.AllShards, func(key []byte) error {
		if c.Abandoned() {
			return errAbandoned
		}
		return c.Locked(store.ShardOf(key), func() error {
			if e := c.Tx.Peek(c.Tx.DB(), key); search.Matches(&e) {
				b.invoke(key)
			}
			return nil
		})
	})
	if err != nil && b.processed > 0 {
		// Not the cause's own code: a client may take BUSY to mean that nothing ran.
		return fmt.Errorf("stopped with %d entries processed: %s", b.processed, err.Error())
	}
	b.reply()
	return err
}

func keysAndArgs(c *command.Call) (keys, args [][]byte, err error) {
	count, err := command.IntIn(c.Args[1], 1, math.MaxInt64, resp.Error("ERR numkeys should be greater than 0"))
	if err != nil {
		return nil, nil, err
	}
	return command.SplitKeys(count, c.Args[2:])
}
