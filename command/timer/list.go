package timer

import (
	"cmp"
	"math"
	"slices"

	"gridis/command"
	"gridis/command/wire"
	"gridis/resp"
	"gridis/scheduler"
	"gridis/store"
)

type listed struct {
	Cursor      uint64
	Description []byte
}

type listPage struct {
	Timers []listed
	Next   uint64
}

func listedFormat(c *wire.Coder, l *listed) {
	wire.Int(c, &l.Cursor)
	wire.Bytes(c, &l.Description)
}

func listPageFormat(c *wire.Coder, p *listPage) {
	wire.Slice(listedFormat)(c, &p.Timers)
	wire.Int(c, &p.Next)
}

func readListOptions(args [][]byte) (scan command.Scan, paged bool, err error) {
	o, scan := command.ReadOptions(args), command.Scan{Count: 100}
	for o.More() {
		if o.Accept("CURSOR") {
			from, err := command.NewScan(o.Next())
			scan.Cursor, paged = from.Cursor, true
			o.Fail(err)
		} else {
			scan.ReadOption(&o)
		}
	}
	if !paged {
		scan.Count = math.MaxInt
	}
	return scan, paged, o.Err()
}

var listTimers = command.NewPart("timer.list", wire.Nothing, listPageFormat, func(c *command.Call, _ struct{}, shards store.Shards) (page listPage, err error) {
	scan, _, _ := readListOptions(c.Args)
	var view scheduler.View
	if err := c.Locked(store.AllShards, func() error { view = c.Tenant.Timers.View(); return nil }); err != nil {
		return page, err
	}
	matches := func(name string) bool {
		c.Tx.Work(8)
		return scan.Matches([]byte(name))
	}
	page.Next = view.Scan(scan.Cursor, scan.Count, matches, func(t *scheduler.Info) {
		if shards.Covers(t.Home(t.Name)) && maySee(c, t) == nil {
			w := resp.Writer{Protocol: c.Reply.Protocol}
			describe(&w, t)
			c.Tx.Borrow(cap(w.Bytes()))
			page.Timers = store.Append(c.Tx, page.Timers, listed{t.Cursor, w.Bytes()})
		}
	})
	return page, nil
})

// list merges the leaders' pages. It cuts the result at the lowest of their next cursors, so that no timer is skipped.
func list(c *command.Call) error {
	_, paged, err := readListOptions(c.Args)
	if err != nil {
		return err
	}
	parts, err := listTimers.Gather(c, struct{}{}, store.AllShards)
	var all listPage
	for _, part := range parts {
		all.Timers = append(all.Timers, part.Timers...)
		if part.Next != 0 {
			all.Next = min(cmp.Or(all.Next, part.Next), part.Next)
		}
	}
	all.Timers = slices.DeleteFunc(all.Timers, func(t listed) bool { return all.Next != 0 && t.Cursor >= all.Next })
	slices.SortStableFunc(all.Timers, func(a, b listed) int { return cmp.Compare(a.Cursor, b.Cursor) })
	if paged {
		c.Reply.Array(2)
		c.Reply.Decimal(int64(all.Next))
	}
	c.Reply.Array(len(all.Timers))
	for _, t := range all.Timers {
		c.Reply.Raw(t.Description)
	}
	return err
}
