package processor

import (
	"math"

	"gridis/command"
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

func keysAndArgs(c *command.Call) (keys, args [][]byte, err error) {
	count, err := command.IntIn(c.Args[1], 1, math.MaxInt64, resp.Error("ERR numkeys should be greater than 0"))
	if err != nil {
		return nil, nil, err
	}
	return command.SplitKeys(count, c.Args[2:])
}
