package key

import (
	"gridis/command"
	"gridis/resp"
)

// expireCondition is what a key's present deadline must be like. None counts as the latest of all.
type expireCondition struct{ none, some, earlier, later bool }

func readExpireCondition(args [][]byte) (when expireCondition, err error) {
	for o := command.ReadOptions(args); o.More(); {
		switch {
		case o.Accept("NX"):
			when.none = true
		case o.Accept("XX"):
			when.some = true
		case o.Accept("GT"):
			when.earlier = true
		case o.Accept("LT"):
			when.later = true
		default:
			return when, resp.Error("ERR Unsupported option " + string(o.Next()))
		}
	}
	switch {
	case when.none && (when.some || when.earlier || when.later):
		err = resp.Error("ERR NX and XX, GT or LT options at the same time are not compatible")
	case when.earlier && when.later:
		err = resp.Error("ERR GT and LT options at the same time are not compatible")
	}
	return when, err
}

func (when expireCondition) allows(present, next int64) bool {
	if present == 0 {
		return !when.some && !when.earlier
	}
	return !when.none && (!when.earlier || present < next) && (!when.later || present > next)
}

func expire(unit command.TimeUnit) func(*command.Call) error {
	return func(c *command.Call) error {
		when, err := readExpireCondition(c.Args[2:])
		if err != nil {
			return err
		}
		n, err := command.Int(c.Args[1])
		if err != nil {
			return err
		}
		deadline, err := c.Deadline(n, unit)
		if err != nil {
			return err
		}
		e := c.Tx.Find(c.Args[0])
		allowed := e.Exists() && when.allows(e.Deadline(), deadline)
		c.Reply.Flag(allowed)
		if allowed && !c.Tx.HasCome(deadline) {
			e.SetDeadline(deadline)
		} else if allowed {
			e.Delete()
		}
		return nil
	}
}

func persist(c *command.Call) error {
	e := c.Tx.Find(c.Args[0])
	c.Reply.Flag(e.Deadline() != 0)
	if e.Deadline() != 0 {
		e.SetDeadline(0)
	}
	return nil
}

func deadlineIn(unit command.TimeUnit) func(*command.Call) error {
	return func(c *command.Call) error {
		switch e := c.Tx.Find(c.Args[0]); {
		case !e.Exists():
			c.Reply.Int(-2)
		case e.Deadline() == 0:
			c.Reply.Int(-1)
		default:
			c.Reply.Int64(c.InUnit(e.Deadline(), unit))
		}
		return nil
	}
}
