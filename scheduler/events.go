package scheduler

import (
	"gridis/pubsub"
	"gridis/pubsub/event"
	"gridis/pubsub/journal"
	"gridis/scheduler/schedule"
	"gridis/store"
	"gridis/store/codec"
)

// Journal is the name of the one that keeps all the timers' events.
const Journal = pubsub.TimerPrefix + "*"

// OpenEvent takes apart the body of one of the Journal's entries.
func OpenEvent(body []byte) (timer []byte, audience event.Audience, json []byte) {
	r := codec.Read(body)
	return r.Bytes(), event.ReadAudience(&r), r.Rest()
}

// announceNext tells of the run that is to come.
func (s *Scheduler) announceNext(tx *store.Tx, t *timer, spec *Spec, kind string) {
	s.announce(tx, kind, spec, &Run{Timer: t.name, Number: t.runs + 1, Due: t.due}, nil)
}

// announce takes any further members as JSON.
func (s *Scheduler) announce(tx *store.Tx, kind string, spec *Spec, run *Run, details []byte) {
	now := s.now()
	id := s.journals.IDs.Next(now, spec.Home(run.Timer).First())
	body := spec.Audience().Append(make(codec.Record, 0, 256).Text(run.Timer))
	j := event.JSON(body).Begin(id, "", now, kind).Member("timer").Text(run.Timer).Member("run").Int(run.Number)
	j = j.Member("due")
	if run.Due == schedule.Never {
		j = j.Raw("null")
	} else {
		j = j.Int(run.Due)
	}
	j = j.Member("payload")
	if spec.Payload == nil {
		j = j.Raw("null")
	} else {
		j = j.Bytes(spec.Payload)
	}
	j = append(j.Member("member").Text(s.Env.Member), details...).Raw("}")

	s.journals.Append(tx, Journal, journal.Entry{ID: id, Body: j})
	tx.Emit(pubsub.Event([]byte(pubsub.TimerPrefix+run.Timer), j[len(body):], spec.Audience()))
}
