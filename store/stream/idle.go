package stream

import (
	"iter"
	"math"

	"gridis/store"
)

// This file orders a group's pending messages by how long they have waited. Few groups are ever asked for that order,
// so one keeps it only from the first time that it is. It follows from the rest, and is not recorded.

// The words of a row of byTime, whose key has a time and then a ticket.
const (
	byTimeID    = keyWords
	byTimeWords = byTimeID + 2
)

func timeKey(scope uint64, deliveredAt int64, ticket uint64) key {
	return key{scope, ID{uint64(deliveredAt) ^ 1<<63, ticket}}
}

func timeKeyOf(p row) key {
	return timeKey(p.key().scope, int64(p[pendingDeliveredAt]), p[pendingTicket])
}

func (l *large) addByTime(tx *store.Tx, p row) {
	l.byTime.add(tx, timeKeyOf(p)).setID(byTimeID, p.key().id)
}

func (l *large) keepByTime(tx *store.Tx, g row) {
	if g[groupKeepsByTime] != 0 {
		return
	}
	l.groups.edit(tx, g)[groupKeepsByTime] = 1
	for p := range l.pending.from(key{scope: g.serial()}) {
		tx.Work(1)
		l.addByTime(tx, p)
	}
}

// LongestIdle yields the pending messages of a group that exists: those that have been released, in that
// order, and then the others by when they were delivered. They must not change meanwhile.
func (s *Stream) LongestIdle(group []byte) iter.Seq[Pending] {
	return func(yield func(Pending) bool) { s.eachLongestIdle(group, yield) }
}

// eachLongestIdle is not in the closure, from where the stream would escape to the heap.
func (s *Stream) eachLongestIdle(group []byte, yield func(Pending) bool) {
	l, g := s.findGroup(group)
	l.keepByTime(s.Tx(), g)
	for r := range l.byTime.from(key{scope: g.serial()}) {
		s.Tx().Work(1)
		if !yield(l.pendingAt(l.pending.find(key{g.serial(), r.id(byTimeID)}))) {
			return
		}
	}
}

// Release makes a message pending for no consumer, after all that have been released so far. The group must exist.
func (s *Stream) Release(group []byte, id ID, deliveries int64) {
	l, g := s.findGroup(group)
	l.keepByTime(s.Tx(), g)
	place := int64(math.MinInt64)
	if g[groupReleased] > 0 {
		latest := l.byTime.floor(timeKey(g.serial(), -1, math.MaxUint64))
		place = int64(latest.key().id.Time^1<<63) + 1
	}
	s.PutPending(group, Pending{ID: id, DeliveredAt: place, Deliveries: deliveries})
}
