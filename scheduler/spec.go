package scheduler

import (
	"errors"

	"gridis/pubsub/event"
	"gridis/scheduler/schedule"
	"gridis/store"
	"gridis/store/codec"
)

// Kind is how a timer's due times are given. The values are stored.
type Kind uint8

// The kinds.
const (
	Cron Kind = iota
	Every
	At
	After
)

// Policy says what becomes of due times that were missed. The values are stored.
type Policy uint8

// The policies.
const (
	RunOnce Policy = iota // one run stands for them all
	Skip
	RunAll
)

// Spec is all that TIMER.SET says about a timer.
type Spec struct {
	Kind       Kind
	Millis     int64  // unless Kind is Cron
	Cron, Zone string // if it is
	Missed     Policy
	Payload    []byte // nil if there is none
	// Retries is how often a run that fails is made again. The first wait is RetryMillis, and each is twice the last.
	Retries, RetryMillis int64
	Action
}

// Action is a command, and who runs it where.
type Action struct {
	Words [][]byte // empty if the timer only makes events
	DB    int
	// Processor is the one that Words invoke, as name or name@version, or "".
	Processor string
	// Owner is the user with whose rights the command runs.
	Owner string
	// Keys are those that Words name. With AnyKey the command may find others by itself.
	Keys   [][]byte
	AnyKey bool
}

// Audience is who may see the timer's events. A processor also reaches keys that share its entry's hash tag.
func (a *Action) Audience() event.Audience {
	return event.Audience{Keys: a.Keys, AnyKey: a.AnyKey, PrivateOutcome: a.Processor != "", Owner: a.Owner}
}

// Home is the shard that a timer with this action belongs to.
func (a *Action) Home(name string) store.Shards {
	if len(a.Keys) > 0 {
		return store.ShardOf(a.Keys[0])
	}
	return store.ShardOf([]byte(name))
}

func (s *Spec) recurs() bool { return s.Kind == Cron || s.Kind == Every }

// schedule can fail for a stored timer too: an earlier version may have accepted a zone that this one lacks.
func (s *Spec) schedule() (schedule.Schedule, error) {
	switch s.Kind {
	case Cron:
		return schedule.ParseCron(s.Cron, s.Zone)
	case Every:
		return schedule.Every(s.Millis), nil
	}
	return schedule.Once{}, nil
}

// FirstDue is when a timer that is set now is due, or why the schedule is refused.
func (s *Spec) FirstDue(now int64) (int64, error) {
	series, err := s.schedule()
	if err != nil {
		return 0, err
	}
	due := now + s.Millis
	switch s.Kind {
	case Cron:
		due = series.Next(now, now)
	case At:
		due = s.Millis
	}
	if due > schedule.Latest {
		return 0, errors.New("the schedule never fires")
	}
	return due, nil
}

func (s *Spec) encode() []byte {
	r := make(codec.Record, 0, 128).Int(int64(s.Kind)).Int(s.Millis).Text(s.Cron).Text(s.Zone).Int(int64(s.Missed))
	r = r.Bool(s.Payload != nil).Bytes(s.Payload).List(s.Words).Int(int64(s.DB)).Text(s.Processor)
	r = r.Text(s.Owner).List(s.Keys).Bool(s.AnyKey)
	if s.Retries > 0 {
		r = r.Int(s.Retries).Int(s.RetryMillis)
	}
	return r
}

func decodeSpec(encoded string) (s Spec, err error) {
	r := codec.Read([]byte(encoded))
	s.Kind, s.Millis, s.Cron, s.Zone, s.Missed = Kind(r.Int()), r.Int(), r.Text(), r.Text(), Policy(r.Int())
	if given, payload := r.Bool(), r.Bytes(); given {
		s.Payload = payload
	}
	s.Words, s.DB, s.Processor, s.Owner = r.List(), int(r.Int()), r.Text(), r.Text()
	s.Keys, s.AnyKey = r.List(), r.Bool()
	if len(r.Rest()) > 0 {
		s.Retries, s.RetryMillis = r.Int(), r.Int()
	}
	if s.Kind > After || s.Missed > RunAll || s.Kind == Every && s.Millis <= 0 {
		return s, codec.ErrCorrupt
	}
	return s, r.Err()
}
