package stream

import (
	"bytes"
	"slices"

	"gridis/store"
)

// Consumer is a member of a group. Its times are in Unix milliseconds.
type Consumer struct {
	Name     []byte
	SeenAt   int64 // when it last asked for messages
	ActiveAt int64 // when one last became pending for it, or Never

	Pending int // a count, which PutConsumer ignores
}

// Never is the ActiveAt of a consumer that has had no message.
const Never = -1

// The words of a consumer's row.
const (
	consumerSeenAt = cellWord + 1 + iota
	consumerActiveAt
	consumerPending
	consumerWords
)

func (l *large) consumerAt(r row) Consumer {
	return Consumer{l.consumers.name(r), int64(r[consumerSeenAt]), int64(r[consumerActiveAt]), int(r[consumerPending])}
}

// findConsumer gives a nil c if there is no such group or consumer.
func (s *Stream) findConsumer(group, name []byte) (l *large, g, c row) {
	if l, g = s.findGroup(group); g != nil {
		c = l.findNamed(&l.consumers, g.serial(), name)
	}
	return l, g, c
}

// Consumer looks up a consumer.
func (s *Stream) Consumer(group, name []byte) (Consumer, bool) {
	l, _, c := s.findConsumer(group, name)
	if c == nil {
		return Consumer{}, false
	}
	return l.consumerAt(c), true
}

// Consumers lists a group's consumers by name.
func (s *Stream) Consumers(group []byte) (consumers []Consumer) {
	l, g := s.findGroup(group)
	if g == nil {
		return nil
	}
	for c := range l.consumers.from(key{scope: g.serial()}) {
		s.Tx().Work(1)
		consumers = append(consumers, l.consumerAt(c))
	}
	slices.SortFunc(consumers, func(a, b Consumer) int {
		s.Tx().Work(1)
		return bytes.Compare(a.Name, b.Name)
	})
	return consumers
}

// PutConsumer adds a consumer to a group that exists, or sets its times.
func (s *Stream) PutConsumer(group []byte, c Consumer) {
	s.recordConsumer(group, c)
	l, g := s.findGroup(group)
	r, added := l.putNamed(s.Tx(), &l.consumers, g.serial(), c.Name)
	r[consumerSeenAt], r[consumerActiveAt] = uint64(c.SeenAt), uint64(c.ActiveAt)
	if added {
		l.groups.edit(s.Tx(), g)[groupConsumers]++
	}
}

// RemoveConsumer removes a consumer if it is there. Its messages are pending no more, and are counted.
func (s *Stream) RemoveConsumer(group, name []byte) (pending int) {
	l, g, c := s.findConsumer(group, name)
	if c == nil {
		return 0
	}
	s.record(OpRemoveConsumer, group, name, 0)
	pending = int(c[consumerPending])
	l.dropConsumer(s.Tx(), g, c)
	return pending
}

func (l *large) dropConsumer(tx *store.Tx, g, c row) {
	for r := range l.held.from(key{scope: c.serial()}) {
		tx.Work(1)
		p := l.pending.find(key{g.serial(), r.key().id})
		if g[groupKeepsByTime] != 0 {
			l.byTime.drop(tx, timeKeyOf(p))
		}
		l.pending.drop(tx, p.key())
		l.held.drop(tx, r.key())
	}
	tx.Work(1)
	l.groups.edit(tx, g)
	g[groupConsumers]--
	g[groupPending] -= c[consumerPending]
	l.consumers.drop(tx, c.key())
}
