package stream

import (
	"fmt"
	"math"

	"gridis/command"
	"gridis/resp"
	"gridis/store/stream"
)

// claiming is an XCLAIM or an XAUTOCLAIM.
type claiming struct {
	stream.Stream
	group, consumer []byte
	minIdle         int64
	deliveredAt     int64
	deliveries      int64 // what to set the count to, unless negative
	force, justID   bool

	claimed []stream.Message
	gone    []stream.ID // were pending, but are no longer in the stream
}

func newClaiming(c *command.Call) claiming {
	return claiming{group: c.Args[1], consumer: c.Args[2], deliveredAt: c.Tx.Now(), deliveries: -1}
}

func claim(c *command.Call) error {
	s, g, err := openGroup(c)
	if err != nil {
		return err
	}
	cl, now := newClaiming(c), c.Tx.Now()
	o := command.ReadOptions(c.Args[3:])
	cl.Stream, cl.minIdle = s, o.IntOr("ERR Invalid min-idle-time argument for XCLAIM")
	ids := make([]stream.ID, 0, fewIDs)
	for ; o.More(); o.Next() {
		id, err := parseID(o.Rest()[0])
		if err != nil {
			break
		}
		ids = append(ids, id)
	}
	var lastID stream.ID
	for o.More() {
		switch {
		case o.Accept("FORCE"):
			cl.force = true
		case o.Accept("JUSTID"):
			cl.justID = true
		case o.AcceptBefore("IDLE", 1):
			cl.deliveredAt = now - o.IntOr("ERR Invalid IDLE option argument for XCLAIM")
		case o.AcceptBefore("TIME", 1):
			cl.deliveredAt = o.IntOr("ERR Invalid TIME option argument for XCLAIM")
		case o.AcceptBefore("RETRYCOUNT", 1):
			cl.deliveries = o.IntOr("ERR Invalid RETRYCOUNT option argument for XCLAIM")
		case o.AcceptBefore("LASTID", 1):
			lastID = nextID(&o)
		default:
			return resp.Error(fmt.Sprintf("ERR Unrecognized XCLAIM option '%s'", o.Next()))
		}
	}
	if o.Err() != nil {
		return o.Err()
	}
	if cl.deliveredAt < 0 || cl.deliveredAt > now {
		cl.deliveredAt = now
	}

	touchConsumer(&cl.Stream, cl.group, cl.consumer, false)
	if g.LastID.Less(lastID) {
		g.LastID = lastID
		cl.PutGroup(g)
	}
	for _, id := range ids {
		if p, found := cl.Pending(cl.group, id); found {
			cl.consider(p)
		} else if m, found := cl.Get(id); found && cl.force {
			cl.take(m, 1)
		}
	}
	cl.finish(c.Reply)
	return nil
}

func claimIdle(c *command.Call) error {
	const defaultCount, triesPerClaim, maxCount = 100, 10, math.MaxInt64 / 16
	cl, count := newClaiming(c), int64(defaultCount)
	o := command.ReadOptions(c.Args[3:])
	cl.minIdle = o.IntOr("ERR Invalid min-idle-time argument for XAUTOCLAIM")
	from, err := parseStart(o.Next())
	o.Fail(err)
	for o.More() {
		switch {
		case o.AcceptBefore("COUNT", 1):
			count = o.IntIn(1, maxCount, resp.Error("ERR COUNT must be > 0"))
		case o.Accept("JUSTID"):
			cl.justID = true
		default:
			o.Fail(command.ErrSyntax)
		}
	}
	if o.Err() != nil {
		return o.Err()
	}
	if cl.Stream, _, err = openGroup(c); err != nil {
		return err
	}

	touchConsumer(&cl.Stream, cl.group, cl.consumer, false)
	var cursor stream.ID
	tries := count * triesPerClaim
	for p := range cl.AllPending(cl.group, from) {
		if tries--; tries < 0 || int64(len(cl.claimed)+len(cl.gone)) == count {
			cursor = p.ID
			break
		}
		cl.consider(p)
	}
	c.Reply.Array(3)
	replyID(c.Reply, cursor)
	cl.finish(c.Reply)
	c.Reply.Array(len(cl.gone))
	for _, id := range cl.gone {
		replyID(c.Reply, id)
	}
	return nil
}

// consider takes a pending message if it has waited long enough, or forgets it if it is gone.
func (cl *claiming) consider(p stream.Pending) {
	if m, found := cl.Get(p.ID); !found {
		cl.RemovePending(cl.group, p.ID)
		cl.gone = append(cl.gone, p.ID)
	} else if p.Released() || since(p.DeliveredAt, cl.Tx().Now()) >= cl.minIdle {
		cl.take(m, p.Deliveries)
	}
}

func (cl *claiming) take(m stream.Message, deliveries int64) {
	if cl.deliveries >= 0 {
		deliveries = cl.deliveries
	} else if !cl.justID {
		deliveries = oneMore(deliveries)
	}
	cl.PutPending(cl.group, stream.Pending{ID: m.ID, Consumer: cl.consumer, DeliveredAt: cl.deliveredAt, Deliveries: deliveries})
	cl.claimed = append(cl.claimed, m)
}

// finish replies with what was claimed.
func (cl *claiming) finish(w *resp.Writer) {
	touchConsumer(&cl.Stream, cl.group, cl.consumer, len(cl.claimed) > 0)
	w.Array(len(cl.claimed))
	for _, m := range cl.claimed {
		if cl.justID {
			replyID(w, m.ID)
		} else {
			replyMessage(w, m)
		}
	}
}
