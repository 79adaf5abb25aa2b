package stream

import (
	"iter"

	"gridis/command"
	"gridis/resp"
	"gridis/store/stream"
)

func describeStream(c *command.Call) error {
	const defaultCount = 10
	s, err := openExisting(c, command.ErrNoKey)
	if err != nil {
		return err
	}
	o := command.ReadOptions(c.Args[1:])
	full, count := o.Accept("FULL"), int64(defaultCount)
	if full && len(o.Rest()) == 2 && o.Accept("COUNT") {
		if count = o.Int(); count < 0 {
			count = defaultCount
		}
	}
	switch {
	case o.Err() != nil:
		return o.Err()
	case o.More():
		return c.ErrSubcommandSyntax()
	case full:
		replyContents(c.Reply, &s, count)
	default:
		replyOutline(c.Reply, &s)
	}
	return nil
}

// replyState starts a map, which has more pairs to come.
func replyState(w *resp.Writer, s *stream.Stream, more int) {
	state := s.State()
	first, _ := s.First()
	chunks, nodes := s.Layout()
	w.Map(13 + more)
	w.Field("length").Int(s.Len())
	w.Field("radix-tree-keys").Int(chunks)
	w.Field("radix-tree-nodes").Int(nodes)
	replyID(w.Field("last-generated-id"), state.LastID)
	replyID(w.Field("max-deleted-entry-id"), state.MaxDeletedID)
	w.Field("entries-added").Int64(state.Added)
	replyID(w.Field("recorded-first-entry-id"), first.ID)
	replyIdempotence(w, s)
}

func replyOutline(w *resp.Writer, s *stream.Stream) {
	replyState(w, s, 3)
	w.Field("groups").Int(s.GroupCount())
	if s.Len() == 0 {
		w.Field("first-entry").Null()
		w.Field("last-entry").Null()
		return
	}
	first, _ := s.First()
	last, _ := s.Last()
	replyMessage(w.Field("first-entry"), first)
	replyMessage(w.Field("last-entry"), last)
}

// replyContents cuts each list of messages at count, unless that is 0.
func replyContents(w *resp.Writer, s *stream.Stream, count int64) {
	replyState(w, s, 2)
	replyRange(w.Field("entries"), s, stream.ID{}, stream.MaxID, count)
	w.Field("groups").Array(s.GroupCount())
	for _, g := range s.Groups() {
		w.Map(8)
		w.Field("name").Bulk(g.Name)
		replyPosition(w, s, &g)
		w.Field("pel-count").Int(g.Pending)
		w.Field("nacked-count").Int(g.Released)
		replyPending(w.Field("pending"), s.AllPending(g.Name, stream.ID{}), count, true)
		w.Field("consumers").Array(g.Consumers)
		for _, member := range s.Consumers(g.Name) {
			w.Map(5)
			w.Field("name").Bulk(member.Name)
			w.Field("seen-time").Int64(member.SeenAt)
			w.Field("active-time").Int64(member.ActiveAt)
			w.Field("pel-count").Int(member.Pending)
			replyPending(w.Field("pending"), s.PendingFor(g.Name, member.Name, stream.ID{}), count, false)
		}
	}
}

func replyPending(w *resp.Writer, all iter.Seq[stream.Pending], limit int64, withConsumer bool) {
	list := beginList(w, limit)
	for p := range all {
		if withConsumer {
			w.Array(4)
			replyID(w, p.ID)
			w.Bulk(p.Consumer)
		} else {
			w.Array(3)
			replyID(w, p.ID)
		}
		w.Int64(p.Time())
		w.Int64(p.Deliveries)
		if list.filled() {
			break
		}
	}
	list.end()
}

// replyPosition writes three pairs of a group's map.
func replyPosition(w *resp.Writer, s *stream.Stream, g *stream.Group) {
	ifKnown := func(name string, n int64, known bool) {
		w.Field(name)
		if known {
			w.Int64(n)
		} else {
			w.Null()
		}
	}
	progress := s.Progress()
	lag, known := progress.Lag(g)
	replyID(w.Field("last-delivered-id"), g.LastID)
	ifKnown("entries-read", g.Read, g.Read != stream.Unknown)
	ifKnown("lag", lag, known)
}

func describeGroups(c *command.Call) error {
	s, err := openExisting(c, command.ErrNoKey)
	if err != nil {
		return err
	}
	w := c.Reply
	w.Array(s.GroupCount())
	for _, g := range s.Groups() {
		w.Map(6)
		w.Field("name").Bulk(g.Name)
		w.Field("consumers").Int(g.Consumers)
		w.Field("pending").Int(g.Pending)
		replyPosition(w, &s, &g)
	}
	return nil
}

func describeConsumers(c *command.Call) error {
	s, err := openForSubcommand(c, command.ErrNoKey)
	if err != nil {
		return err
	}
	w, now, consumers := c.Reply, c.Tx.Now(), s.Consumers(c.Args[1])
	w.Array(len(consumers))
	for _, member := range consumers {
		inactive := int64(stream.Never)
		if member.ActiveAt != stream.Never {
			inactive = since(member.ActiveAt, now)
		}
		w.Map(4)
		w.Field("name").Bulk(member.Name)
		w.Field("pending").Int(member.Pending)
		w.Field("idle").Int64(since(member.SeenAt, now))
		w.Field("inactive").Int64(inactive)
	}
	return nil
}
