package timer

import (
	"cmp"

	"gridis/command"
	"gridis/command/wire"
	"gridis/scheduler"
	"gridis/store"
)

// A timer lives in the shard of its command's key, which its name does not tell. So in a spread tenant every leader is asked.

var findHomes = command.NewPart("timer.homes", wire.Text, wire.Int, func(c *command.Call, name string, shards store.Shards) (homes store.Shards, err error) {
	err = c.Locked(shards, func() error {
		homes = c.Tenant.Timers.Homes(name) & shards
		return nil
	})
	return homes, err
})

// homeOf is the shard of the timer that the first argument names, or 0.
func homeOf(c *command.Call) (home store.Shards, err error) {
	name := string(c.Args[0])
	parts, err := findHomes.GatherAt(c, name, scheduler.RecordNames(name))
	for _, part := range parts {
		home |= part
	}
	return home & -home, err
}

// relay has the command run again where the timer is. If there is none, any leader can say so.
func relay(c *command.Call) error {
	home, err := homeOf(c)
	if err != nil {
		return err
	}
	return c.Relay(cmp.Or(home, store.ShardOf(c.Args[0])))
}

// atHome has a handler run where the timer is, in the transaction that finds it there.
func atHome(handler func(*command.Call) error) func(*command.Call) error {
	return func(c *command.Call) error {
		if !c.Coordinates() {
			return handler(c)
		}
		return c.Atomically(func() error { return relay(c) })
	}
}

var withdraw = command.NewWritingPart("timer.withdraw", wire.Text, wire.Bytes[[]byte], func(c *command.Call, name string, home store.Shards) ([]byte, error) {
	return c.Tenant.Timers.Withdraw(c.Tx, name, home.First()), nil
})

var deposit = command.NewWritingPart("timer.deposit", wire.Bytes[[]byte], wire.Nothing, func(c *command.Call, timer []byte, home store.Shards) (struct{}, error) {
	return struct{}{}, c.Tenant.Timers.Deposit(c.Tx, timer, home.First())
})

// setAt relays a TIMER.SET to the timer's new home, and first takes any timer of that name there. It needs a transaction.
func setAt(c *command.Call, home store.Shards, ifMissing bool) error {
	old, err := homeOf(c)
	switch {
	case err != nil:
		return err
	case old == 0 || old == home:
		return c.Relay(home)
	case ifMissing:
		return c.Relay(old)
	}
	timers, err := withdraw.Gather(c, string(c.Args[0]), old)
	if err != nil {
		return err
	}
	if _, err := deposit.Gather(c, timers[0], home); err != nil {
		return err
	}
	return c.Relay(home)
}
