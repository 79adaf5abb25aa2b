package timer

import (
	"slices"

	"gridis/command"
	"gridis/command/wire"
	"gridis/resp"
	"gridis/store"
)

// In a spread tenant a timer lives in the partition of its command's key, which its name does not tell.

var findHomes = command.NewPart("timer.homes", wire.Text, wire.Int, func(c *command.Call, name string, shards store.Shards) (homes store.Shards, err error) {
	err = c.Locked(shards, func() error {
		homes = c.Tenant.Timers.Homes(name) & shards
		return nil
	})
	return homes, err
})

func homesOf(c *command.Call) (homes store.Shards, err error) {
	parts, err := findHomes.Gather(c, string(c.Args[0]), store.AllShards)
	for _, part := range parts {
		homes |= part
	}
	return homes, err
}

// atHome has a handler run where the timer is.
func atHome(handler func(*command.Call) error) func(*command.Call) error {
	return func(c *command.Call) error {
		if !c.Coordinates() {
			return handler(c)
		}
		homes, err := homesOf(c)
		switch {
		case err != nil:
			return err
		case homes == 0:
			return c.Relay(store.ShardOf(c.Args[0]))
		}
		return c.Relay(1 << homes.First())
	}
}

// withdraw removes the timer from some homes, and reports whether it was paused.
var withdraw = command.NewWritingPart("timer.withdraw", wire.Text, wire.Bool, func(c *command.Call, name string, homes store.Shards) (paused bool, err error) {
	err = c.Locked(homes|c.Tenant.Timers.Locks(name), func() error {
		if t := c.Tenant.Timers.Get(c.Tx, name); t != nil {
			if err := mayChange(c, t); err != nil {
				return err
			}
			paused = t.Paused
		}
		for home := range homes.All() {
			c.Tenant.Timers.Withdraw(c.Tx, name, home)
		}
		return nil
	})
	return paused, err
})

var pause = command.NewWritingPart("timer.pause", wire.Text, wire.Nothing, func(c *command.Call, name string, home store.Shards) (struct{}, error) {
	return struct{}{}, c.Locked(home|c.Tenant.Timers.Locks(name), func() error {
		c.Tenant.Timers.SetPaused(c.Tx, name, true)
		return nil
	})
})

// setInPartition takes two steps to move a timer, and withdraws it first, so that it never runs in two places.
func setInPartition(c *command.Call, home store.Shards, ifMissing bool) error {
	name := string(c.Args[0])
	homes, err := homesOf(c)
	var paused []bool
	switch {
	case err != nil:
		return err
	case homes != 0 && ifMissing:
		return c.Relay(1 << homes.First())
	case homes&^home != 0:
		paused, err = withdraw.Gather(c, name, homes&^home)
	}
	if err != nil {
		return err
	}
	switch err := c.Relay(home); {
	case err != nil && len(paused) > 0:
		return resp.Error("UNCERTAIN the timer has left its old partition, and must be set again: " + string(command.ReplyFor(err)))
	case err != nil || homes == home:
		return err
	}
	// The timer is set, so no error from here on may say that the command has not run.
	if err := finishMove(c, name, home, slices.Contains(paused, true)); err != nil {
		return resp.Error("UNCERTAIN the timer is set, but may have lost its pause or have a twin, so set it again: " + string(command.ReplyFor(err)))
	}
	return nil
}

func finishMove(c *command.Call, name string, home store.Shards, paused bool) error {
	if paused {
		if _, err := pause.Gather(c, name, home); err != nil {
			return err
		}
	}
	// Two clients may have set it at once, for different homes. Both then keep the lowest.
	homes, err := homesOf(c)
	if homes&(homes-1) != 0 {
		_, err = withdraw.Gather(c, name, homes&(homes-1))
	}
	return err
}
