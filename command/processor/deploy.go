package processor

import (
	"cmp"
	"errors"
	"fmt"
	"math"

	"gridis/command"
	"gridis/command/wire"
	"gridis/scripting"
	"gridis/store"
)

var errVersion = errors.New("a version is a number from 1 up")

func deploy(c *command.Call) error {
	staged := len(c.Args) == 3 && command.Is(c.Args[2], "STAGE")
	if len(c.Args) > 2 && !staged {
		return command.ErrSyntax
	}
	call := c.Script(nil, nil)
	draft, err := scripting.NewDraft(&call, string(c.Args[0]), c.Args[1])
	if err != nil {
		return err
	}
	return c.Locked(store.AllShards, func() error {
		c.Reply.Int64(c.Tenant.Lua.Processors.Deploy(c.Tx, draft, staged))
		return nil
	})
}

func use(c *command.Call) error {
	name, version, err := nameAndVersion(c)
	if err != nil {
		return err
	}
	c.Reply.OK()
	return c.Tenant.Lua.Processors.Use(c.Tx, name, version)
}

func remove(c *command.Call) error {
	name, version, err := nameAndVersion(c)
	if err = cmp.Or(err, c.Precheck(c.Request)); err != nil {
		return err
	}
	return c.Locked(store.AllShards, func() error {
		if err := (target{name, version}).checkUnused(c); err != nil {
			return err
		}
		c.Reply.OK()
		if version == 0 {
			return c.Tenant.Lua.Processors.Delete(c.Tx, name)
		}
		return c.Tenant.Lua.Processors.DeleteVersion(c.Tx, name, version)
	})
}

// checkTimersEverywhere fails if a timer in any partition uses the processor.
// remove itself sees only the timers of the member that changes definitions.
func checkTimersEverywhere(c *command.Call) error {
	name, version, err := nameAndVersion(c)
	if err == nil {
		_, err = checkTimers.Gather(c, target{name, version}, store.AllShards)
	}
	return err
}

type target struct {
	Name    string
	Version int64
}

var checkTimers = command.NewPart("processor.timers", targetFormat, wire.Nothing, func(c *command.Call, t target, _ store.Shards) (struct{}, error) {
	return struct{}{}, c.Locked(store.AllShards, func() error { return t.checkUnused(c) })
})

func (t target) checkUnused(c *command.Call) error {
	if timer, used := c.Tenant.Timers.Invoking(c.Tx, t.Name, t.Version); used {
		return fmt.Errorf("timer '%.128s' uses this processor: delete or change the timer first", timer)
	}
	return nil
}

func get(c *command.Call) error {
	name, version, err := nameAndVersion(c)
	if err != nil {
		return err
	}
	p, err := c.Tenant.Lua.Processors.Get(name)
	if err != nil {
		return err
	}
	if version == 0 {
		version = p.Current
	}
	if versions := c.Tenant.Lua.Processors.Versions(name); version == 0 && len(versions) > 0 {
		version = versions[len(versions)-1]
	}
	v, err := c.Tenant.Lua.Processors.Find(fmt.Appendf(nil, "%s@%d", name, version))
	if err != nil {
		return err
	}
	describe(c, p, 2)
	c.Reply.Field("version").Int64(v.Number)
	c.Reply.Field("source").String(v.Source)
	return nil
}

func list(c *command.Call) error {
	processors := c.Tenant.Lua.Processors.All()
	c.Reply.Array(len(processors))
	for _, p := range processors {
		describe(c, p, 0)
	}
	return nil
}

// describe starts a map, to which the caller adds moreFields.
func describe(c *command.Call, p *scripting.Processor, moreFields int) {
	w, versions := c.Reply, c.Tenant.Lua.Processors.Versions(p.Name)
	c.Tx.Work(len(versions))
	w.Map(3 + moreFields)
	w.Field("name").String(p.Name)
	w.Field("current")
	if p.Current == 0 {
		w.Null()
	} else {
		w.Int64(p.Current)
	}
	w.Field("versions").Array(len(versions))
	for _, version := range versions {
		w.Int64(version)
	}
}

// nameAndVersion gives version 0 if there is none.
func nameAndVersion(c *command.Call) (name string, version int64, err error) {
	switch len(c.Args) {
	case 1:
	case 2:
		version, err = command.IntIn(c.Args[1], 1, math.MaxInt64, errVersion)
	default:
		err = command.ErrSyntax
	}
	return string(c.Args[0]), version, err
}
