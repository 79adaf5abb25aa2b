package scheduler

import "time"

const (
	// An alarm follows the monotonic clock, so it looks this often for a step in the wall clock.
	maxSleep   = time.Second
	retryDelay = 20 * time.Millisecond // while the tenant is busy or paused
)

// arm sets the alarm for the first turn. It needs the mutex.
func (s *Scheduler) arm() {
	if s.working {
		return
	}
	if t := s.next(); t != nil && s.ctx.Err() == nil {
		s.setAlarm(min(time.UnixMilli(t.turn).Sub(s.Env.Now()), maxSleep))
		return
	}
	if s.alarm != nil {
		s.alarm.Stop()
	}
	if s.runner != nil {
		s.runner.Close()
		s.runner = nil
	}
}

func (s *Scheduler) setAlarm(after time.Duration) {
	if s.alarm == nil {
		s.alarm = time.AfterFunc(after, s.work)
	} else {
		s.alarm.Reset(after)
	}
}

// work gives each timer that is due its turn. Only one goroutine at a time gets past its start.
func (s *Scheduler) work() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.working || s.ctx.Err() != nil {
		return
	}
	s.working = true
	s.workers.Add(1)
	defer s.workers.Done()

	var err error
	for err == nil && s.ctx.Err() == nil {
		t, now := s.next(), s.now()
		if t == nil || t.turn > now {
			break
		}
		since := s.queues[t.home].since
		s.mu.Unlock()
		err = s.takeTurn(t, now, since)
		s.mu.Lock()
	}
	s.working = false
	if err != nil && s.ctx.Err() == nil {
		s.setAlarm(retryDelay)
	} else {
		s.arm()
	}
}
