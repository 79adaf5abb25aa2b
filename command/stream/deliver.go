package stream

import (
	"fmt"
	"math"

	"gridis/resp"
	"gridis/store"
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
	claimed := r.claimable(s)
	if !some && len(claimed) == 0 {
		if !r.waiting { // a waiter that wrote would wake itself again
			touchConsumer(&s.Stream, r.group, r.consumer, false)
		}
		return false
	}
	touchConsumer(&s.Stream, r.group, r.consumer, !r.noAck || len(claimed) > 0)
	s.beginReply(w)
	list := beginList(w, r.count)
	if full := r.claim(&list, s, claimed); some && !full {
		r.deliver(&list, s, g, from)
	}
	list.end()
	return true
}

// claimable lists the pending messages that have waited long enough for a CLAIM, and that are still in the stream.
// For a reader that may block, it has the stream wake that when the next will have.
func (r *reading) claimable(s *source) (due []stream.Pending) {
	if !r.claims {
		return nil
	}
	tx := s.Tx()
	for p := range s.LongestIdle(r.group) {
		if _, found := s.Get(p.ID); !found {
			continue
		}
		if since(p.Time(), tx.Now()) < r.minIdle {
			if r.blocks && r.minIdle <= math.MaxInt64-p.Time() {
				s.WakeAt(p.Time() + r.minIdle)
			}
			break
		}
		due = store.Append(tx, due, p)
		if int64(len(due)) == r.count {
			break
		}
	}
	return due
}

// claim gives the consumer pending messages, and reports whether the list is then full.
func (r *reading) claim(list *openList, s *source, claimed []stream.Pending) (full bool) {
	now := s.Tx().Now()
	for _, p := range claimed {
		s.PutPending(r.group, stream.Pending{ID: p.ID, Consumer: r.consumer, DeliveredAt: now, Deliveries: oneMore(p.Deliveries)})
		m, _ := s.Get(p.ID)
		replyWithHistory(list.w, m, since(p.Time(), now), p.Deliveries)
		full = list.filled()
	}
	return full
}

// deliver gives the consumer messages that are new to its group.
func (r *reading) deliver(list *openList, s *source, g stream.Group, from stream.ID) {
	progress := s.Progress()
	for m := range s.Range(from, stream.MaxID) {
		progress.Advance(&g, m.ID)
		if !r.noAck {
			s.PutPending(r.group, stream.Pending{ID: m.ID, Consumer: r.consumer, DeliveredAt: s.Tx().Now(), Deliveries: 1})
		}
		if r.claims {
			replyWithHistory(list.w, m, 0, 0)
		} else {
			replyMessage(list.w, m)
		}
		if list.filled() {
			break
		}
	}
	s.PutGroup(g)
}

// redeliver gives the consumer what is pending for it, with a null for a message that is gone.
func (r *reading) redeliver(w *resp.Writer, s *source) {
	touchConsumer(&s.Stream, r.group, r.consumer, false)
	s.beginReply(w)
	from, _ := s.after.Next()
	list := beginList(w, r.count)
	for p := range s.PendingFor(r.group, r.consumer, from) {
		if m, found := s.Get(p.ID); found {
			p.DeliveredAt, p.Deliveries = s.Tx().Now(), oneMore(p.Deliveries)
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

// touchConsumer records that a consumer has been seen, and if active, that it was given messages. It adds one that is new.
// The changes that follow have no event.
func touchConsumer(s *stream.Stream, group, name []byte, active bool) {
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
