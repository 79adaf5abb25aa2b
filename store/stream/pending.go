package stream

import (
	"iter"

	"gridis/store"
)

// Pending is a message that a group has delivered, and that has not been
// acknowledged. The message itself may be gone.
type Pending struct {
	ID          ID
	Consumer    []byte
	DeliveredAt int64 // the latest time, in Unix milliseconds, or see Released
	Deliveries  int64
}

// Released reports whether the message has been given back, and so has no Consumer.
// DeliveredAt is then negative, and orders it among the others that have.
func (p Pending) Released() bool { return p.DeliveredAt < 0 }

// Time is DeliveredAt as clients see it: 0 for a message that has been released.
func (p Pending) Time() int64 { return max(p.DeliveredAt, 0) }

// The words of a pending message's row.
const (
	pendingConsumer = keyWords + iota // its handle
	_
	pendingDeliveredAt
	pendingDeliveries
	pendingTicket // orders the deliveries of one millisecond
	pendingWords
)

// holder is the row of a pending message's consumer.
func (l *large) holder(p row) row { return l.consumers.find(key{p.key().scope, p.id(pendingConsumer)}) }

func (l *large) pendingAt(r row) Pending {
	p := Pending{ID: r.key().id, DeliveredAt: int64(r[pendingDeliveredAt]), Deliveries: int64(r[pendingDeliveries])}
	if !p.Released() {
		p.Consumer = l.consumers.name(l.holder(r))
	}
	return p
}

// Pending looks up a pending message.
func (s *Stream) Pending(group []byte, id ID) (Pending, bool) {
	if l, g := s.findGroup(group); g != nil {
		if p := l.pending.find(key{g.serial(), id}); p != nil {
			return l.pendingAt(p), true
		}
	}
	return Pending{}, false
}

// PendingSpan is the lowest and the highest ID of a group that has some pending.
func (s *Stream) PendingSpan(group []byte) (low, high ID) {
	l, g := s.findGroup(group)
	return l.pending.after(key{scope: g.serial()}).key().id, l.pending.floor(key{g.serial(), MaxID}).key().id
}

// AllPending yields a group's pending messages, from an ID on. They may change meanwhile.
func (s *Stream) AllPending(group []byte, from ID) iter.Seq[Pending] {
	return func(yield func(Pending) bool) { s.walkGroup(group, from, yield) }
}

// PendingFor is AllPending for one consumer.
func (s *Stream) PendingFor(group, consumer []byte, from ID) iter.Seq[Pending] {
	return func(yield func(Pending) bool) { s.walkConsumer(group, consumer, from, yield) }
}

func (s *Stream) walkGroup(group []byte, from ID, yield func(Pending) bool) {
	if l, g := s.findGroup(group); g != nil {
		for p := range l.pending.from(key{g.serial(), from}) {
			s.Tx().Work(1)
			if !yield(l.pendingAt(p)) {
				return
			}
		}
	}
}

func (s *Stream) walkConsumer(group, consumer []byte, from ID, yield func(Pending) bool) {
	if l, g, c := s.findConsumer(group, consumer); c != nil {
		scope := g.serial()
		for r := range l.held.from(key{c.serial(), from}) {
			s.Tx().Work(1)
			if !yield(l.pendingAt(l.pending.find(key{scope, r.key().id}))) {
				return
			}
		}
	}
}

// PutPending makes a message pending for a consumer that exists, or if it is Released for none, whoever had it before. Its ID is not zero.
func (s *Stream) PutPending(group []byte, p Pending) {
	s.recordPending(group, p)
	tx := s.Tx()
	tx.Work(1)
	l, g, c := s.findConsumer(group, p.Consumer)
	r := l.pending.find(key{g.serial(), p.ID})
	if r == nil {
		r = l.pending.add(tx, key{g.serial(), p.ID})
		l.groups.edit(tx, g)[groupPending]++
	} else {
		l.detach(tx, g, l.pending.edit(tx, r))
	}
	if p.Released() {
		l.groups.edit(tx, g)[groupReleased]++
	} else {
		l.held.add(tx, key{c.serial(), p.ID})
		l.consumers.edit(tx, c)[consumerPending]++
		r.setID(pendingConsumer, c.handle())
	}
	l.lastSerial++
	r[pendingDeliveredAt], r[pendingDeliveries], r[pendingTicket] = uint64(p.DeliveredAt), uint64(p.Deliveries), l.lastSerial
	if g[groupKeepsByTime] != 0 {
		l.addByTime(tx, r)
	}
}

// detach takes a pending message out of all but its own table.
func (l *large) detach(tx *store.Tx, g, p row) {
	if g[groupKeepsByTime] != 0 {
		l.byTime.drop(tx, timeKeyOf(p))
	}
	if int64(p[pendingDeliveredAt]) < 0 {
		l.groups.edit(tx, g)[groupReleased]--
		return
	}
	c := l.holder(p)
	l.held.drop(tx, key{c.serial(), p.key().id})
	l.consumers.edit(tx, c)[consumerPending]--
}

func (l *large) dropPending(tx *store.Tx, g, p row) {
	tx.Work(1)
	l.detach(tx, g, p)
	l.pending.drop(tx, p.key())
	l.groups.edit(tx, g)[groupPending]--
}

// RemovePending acknowledges a message, and reports whether it was pending.
func (s *Stream) RemovePending(group []byte, id ID) bool {
	l, g := s.findGroup(group)
	return g != nil && s.removePending(l, g, id)
}

// ForgetPending is RemovePending in every group.
func (s *Stream) ForgetPending(id ID) {
	s.eachGroup(func(l *large, g row) { s.removePending(l, g, id) })
}

func (s *Stream) removePending(l *large, g row, id ID) bool {
	p := l.pending.find(key{g.serial(), id})
	if p == nil {
		s.Tx().Work(1)
		return false
	}
	s.recordID(OpRemovePending, l.groups.name(g), id)
	l.dropPending(s.Tx(), g, p)
	return true
}
