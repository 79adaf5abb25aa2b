package stream

import (
	"slices"

	"gridis/command"
	"gridis/store/stream"
)

func acknowledge(c *command.Call) error {
	s, err := open(c)
	if err != nil {
		return err
	}
	group := c.Args[1]
	ids, err := appendIDs(make([]stream.ID, 0, fewIDs), c.Args[2:])
	if err != nil {
		if _, found := s.Group(group); found {
			return err
		}
	}
	c.Tx.Label(noEvent)
	count := 0
	for _, id := range ids {
		if s.RemovePending(group, id) {
			count++
		}
	}
	c.Reply.Int(count)
	return nil
}

func pending(c *command.Call) error {
	switch n := len(c.Args); {
	case n == 2:
		return sumUpPending(c)
	case n < 5 || n > 8:
		return command.ErrSyntax
	}
	return listPending(c)
}

func sumUpPending(c *command.Call) error {
	s, g, err := openGroup(c)
	if err != nil {
		return err
	}
	w := c.Reply
	w.Array(4)
	w.Int(g.Pending)
	if g.Pending == 0 {
		w.Null()
		w.Null()
		w.NullArray()
		return nil
	}
	low, high := s.PendingSpan(g.Name)
	replyID(w, low)
	replyID(w, high)
	busy := slices.DeleteFunc(s.Consumers(g.Name), func(member stream.Consumer) bool { return member.Pending == 0 })
	w.Array(len(busy))
	for _, member := range busy {
		w.Array(2)
		w.Bulk(member.Name)
		w.Decimal(int64(member.Pending))
	}
	return nil
}

func listPending(c *command.Call) error {
	var minIdle int64
	o := command.ReadOptions(c.Args[2:])
	if o.Accept("IDLE") {
		minIdle = o.Int()
	}
	start, end, count := o.Next(), o.Next(), o.Int()
	low, high, err := parseInterval(start, end)
	o.Fail(err)
	if o.Err() != nil {
		return o.Err()
	}
	s, g, err := openGroup(c)
	if err != nil {
		return err
	}
	candidates := s.AllPending(g.Name, low)
	if o.More() {
		candidates = s.PendingFor(g.Name, o.Next(), low)
	}
	w, now, list := c.Reply, c.Tx.Now(), beginList(c.Reply, count)
	for p := range candidates {
		if count <= 0 || high.Less(p.ID) {
			break
		}
		idle := since(p.DeliveredAt, now)
		if p.Released() {
			idle = -1
		}
		if idle >= minIdle || p.Released() {
			w.Array(4)
			replyID(w, p.ID)
			w.Bulk(p.Consumer)
			w.Int64(idle)
			w.Int64(p.Deliveries)
			if list.filled() {
				break
			}
		}
	}
	list.end()
	return nil
}

// since returns the milliseconds from a time until now, or 0 if the clock has been set back past it.
func since(then, now int64) int64 { return max(now-then, 0) }
