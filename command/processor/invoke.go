package processor

import (
	"errors"
	"fmt"

	"gridis/command"
	"gridis/command/keyset"
	"gridis/store"
	"gridis/tenant"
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

func invokeOnce(c *command.Call) error {
	keys, args, err := declaredKeys(c)
	if err != nil {
		return err
	}
	v, err := c.Tenant.Lua.Processors.Find(c.Args[0])
	if err != nil {
		return err
	}
	call := c.Script(keys, args)
	return c.Tenant.Lua.Processors.InvokeOnAny(&call, v)
}

func declaredKeys(c *command.Call) (keys, args [][]byte, err error) {
	count, err := command.Int(c.Args[1])
	if err != nil {
		return nil, nil, err
	}
	return command.SplitKeys(count, c.Args[2:])
}

func checkDeclaredKeys(c *command.Call) error {
	_, _, err := declaredKeys(c)
	return err
}

func invokeKeys(c *command.Call) error {
	keys, args, err := keysAndArgs(c)
	if err != nil {
		return err
	}
	j, err := newJob(c, keys, args)
	if err != nil {
		return err
	}
	return j.finish(c, invokeOnKeys, c.KeyShards())
}

var invokeOnKeys = command.NewWritingPart("invoke.keys", jobFormat, tallyFormat, func(c *command.Call, j *job, shards store.Shards) (tally, error) {
	b, err := j.begin(c)
	if err != nil {
		return tally{}, err
	}
	seen := make(map[string]bool, len(j.Keys))
	for _, key := range j.Keys {
		if seen[string(key)] || !shards.Covers(store.ShardOf(key)) {
			continue
		}
		seen[string(key)] = true
		if err := b.invoke(key, nil); err != nil {
			b.fail(key, err)
		}
	}
	return b.tally, nil
})

func invokeAll(c *command.Call) error {
	j, err := newJob(c, nil, c.Args[3:])
	if err == nil {
		j.Query, err = keyset.NewQuery(c, c.Args[1], c.Args[2], command.Updates)
	}
	if err != nil {
		return err
	}
	return j.finish(c, invokeOnMatches, store.AllShards)
}

var errAbandoned = errors.New("the client has gone")

var invokeOnMatches = command.NewWritingPart("invoke.all", jobFormat, tallyFormat, func(c *command.Call, j *job, shards store.Shards) (tally, error) {
	b, err := j.begin(c)
	if err != nil {
		return tally{}, err
	}
	search, err := j.Query.Search(c)
	if err != nil {
		return tally{}, err
	}
	err = search.EachKey(shards, func(key []byte) error {
		if c.Abandoned() {
			return errAbandoned
		}
		return b.invoke(key, search.Matches)
	})
	if err != nil && b.Processed > 0 && !errors.Is(err, tenant.ErrNotLeader) { // the router knows what to say of that
		// The cause's error code is dropped, since a client may take BUSY to mean that nothing ran.
		err = fmt.Errorf("stopped with %d entries processed: %s", b.Processed, err.Error())
	}
	return b.tally, err
})

func keysAndArgs(c *command.Call) (keys, args [][]byte, err error) {
	count, err := command.KeyCount(c.Args[1])
	if err != nil {
		return nil, nil, err
	}
	return command.SplitKeys(count, c.Args[2:])
}

func checkKeyCount(c *command.Call) error {
	_, _, err := keysAndArgs(c)
	return err
}

func checkQuery(c *command.Call) error {
	return keyset.CheckQuery(c, c.Args[1], c.Args[2], command.Updates)
}
