package stream

import (
	"gridis/store"
)

// WakeAt has a stream with groups change, in a way that only blocked readers notice, at a time or soon after.
func (s *Stream) WakeAt(when int64) {
	if l := s.large(); l.wakeAt == 0 || when < l.wakeAt {
		l.wakeAt = when
	}
	s.scheduleExpire(when)
}

// scheduleExpire has Expire called at a time, if not sooner.
func (s *Stream) scheduleExpire(when int64) {
	if deadline := s.ElementDeadline(); deadline == 0 || when-1 < deadline {
		s.SetElementDeadline(max(when-1, 1))
	}
}

// Expire forgets the tokens that are due, and wakes readers. It is for store.Options.ExpireElements.
func Expire(e store.Entry) {
	s := Stream{e}
	s.SetElementDeadline(0)
	s.expireTokens()
	switch l := s.large(); {
	case l.wakeAt > s.Tx().Now():
		s.scheduleExpire(l.wakeAt)
	case l.wakeAt != 0:
		l.wakeAt = 0
		s.record(OpWake, nil, nil, 0)
	}
}
