package stream

import (
	"fmt"

	"gridis/resp"
	"gridis/store/stream"
)

const (
	errUnbalancedGroup resp.Error = "ERR Unbalanced 'xreadgroup' list of streams: for each stream key an ID or '>' must be specified."
	errNoGroupOption   resp.Error = "ERR Missing GROUP option for XREADGROUP"
)

// positionInGroup gives stream.MaxID for >, which asks for messages that are new to the group.
func (r *reading) positionInGroup(s *stream.Stream, arg []byte) (stream.ID, error) {
	if _, found := s.Group(r.group); !found {
		return stream.ID{}, errNoKeyOrGroup(s.Key(), r.group) + " in XREADGROUP with GROUP option"
	}
	switch string(arg) {
	case ">":
		return stream.MaxID, nil
	case "$", "+":
		return stream.ID{}, resp.Error(fmt.Sprintf("ERR The %[1]s ID is meaningless in the context of XREADGROUP: "+
			"you want to read the history of this consumer by specifying a proper ID, or use the > ID to get new messages. "+
			"The %[1]s ID would just return an empty result set.", arg))
	}
	return parseID(arg)
}

func (r *reading) serveConsumer(w *resp.Writer, s *source) bool {
	if s.after != stream.MaxID {
		r.redeliver(w, s)
		return true
	}
	g, _ := s.Group(r.group)
	from, some := s.unreadAfter(g.LastID)
	switch {
	case some:
		r.deliver(w, s, g, from)
	case !r.waiting: // a waiter that wrote would wake itself again
		attend(&s.Stream, r.group, r.consumer, false)
	}
	return some
}

// deliver gives the consumer messages that are new to its group.
func (r *reading) deliver(w *resp.Writer, s *source, g stream.Group, from stream.ID) {
	attend(&s.Stream, r.group, r.consumer, !r.noAck)
	s.beginReply(w)
	progress, list := s.Progress(), beginList(w, r.count)
	for m := range s.Range(from, stream.MaxID) {
		progress.Advance(&g, m.ID)
		if !r.noAck {
			s.PutPending(r.group, stream.Pending{ID: m.ID, Consumer: r.consumer, DeliveredAt: s.Tx().Now(), Deliveries: 1})
		}
		replyMessage(w, m)
		if list.filled() {
			break
		}
	}
	list.end()
	s.PutGroup(g)
}

// redeliver gives the consumer what is pending for it, with a null for a message that is gone.
func (r *reading) redeliver(w *resp.Writer, s *source) {
	attend(&s.Stream, r.group, r.consumer, false)
	s.beginReply(w)
	from, _ := s.after.Next()
	list := beginList(w, r.count)
	for p := range s.PendingFor(r.group, r.consumer, from) {
		if m, found := s.Get(p.ID); found {
			p.DeliveredAt, p.Deliveries = s.Tx().Now(), p.Deliveries+1
			s.PutPending(r.group, p)
			replyMessage(w, m)
		} else {
			w.Array(2)
			replyID(w, p.ID)
			w.NullArray()
		}
		if list.filled() {
			break
		}
	}
	list.end()
}

// attend records that a consumer has been seen, and if active, that it was given messages. It adds one that is new.
// The changes that follow have no event.
func attend(s *stream.Stream, group, name []byte, active bool) {
	tx := s.Tx()
	old, found := s.Consumer(group, name)
	tx.Label(noEvent)
	if !found {
		old.ActiveAt = stream.Never
		tx.Label(eventNewConsumer)
		defer tx.Label(noEvent)
	}
	now := stream.Consumer{Name: name, SeenAt: tx.Now(), ActiveAt: old.ActiveAt}
	if active {
		now.ActiveAt = tx.Now()
	}
	if !found || now.SeenAt != old.SeenAt || now.ActiveAt != old.ActiveAt {
		s.PutConsumer(group, now)
	}
}
