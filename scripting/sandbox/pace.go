package sandbox

import (
	"sync/atomic"
	"time"
)

// A Hook is how the host keeps control of a run.
type Hook interface {
	// Poll is called about every thousand steps, in library calls too, and sooner if the steps are slow.
	// It may block. An error stops the run, and becomes the Cause of its [Error].
	Poll() error
}

const (
	stepsPerPoll = 1000
	// A run this short is spared the cost of the alarm.
	stepsBeforeAlarm = 100
	alarmPeriod      = 2 * time.Millisecond
	// bytesPerStep is how much copying or searching counts as one step.
	bytesPerStep = 64
)

// pace decides when to poll. Counting is not enough, since one instruction can compare or hash a string of any
// length. So a run that is not over at once also sets an alarm.
type pace struct {
	hook      Hook
	stepsLeft int
	alarm     *time.Timer
	alarmSet  bool
	rang      atomic.Bool
}

// start takes over an earlier run's alarm, if that has yet to ring: setting one wakes another thread.
func (p *pace) start(hook Hook) {
	if p.alarmSet && p.rang.Swap(false) {
		p.alarmSet = false
	}
	p.hook, p.stepsLeft = hook, stepsBeforeAlarm
	if p.alarmSet {
		p.stepsLeft = stepsPerPoll
	}
}

func (p *pace) setAlarm() {
	p.alarmSet = true
	if p.alarm == nil {
		p.alarm = time.AfterFunc(alarmPeriod, func() { p.rang.Store(true) })
	} else {
		p.alarm.Reset(alarmPeriod)
	}
}

// Step counts work that a [Func] does, in units of about one Lua instruction. It may poll the hook and stop the run.
// Between runs it does nothing.
func (s *State) Step(n int) {
	s.stepsLeft -= n
	if s.stepsLeft < 0 || s.rang.Load() {
		s.checkIn()
	}
}

func (s *State) checkIn() {
	if s.thread == nil {
		return
	}
	if rang := s.rang.Swap(false); rang || !s.alarmSet {
		first := !s.alarmSet
		s.setAlarm()
		if first {
			s.stepsLeft += stepsPerPoll - stepsBeforeAlarm
		}
		if first && s.stepsLeft >= 0 {
			return
		}
	}
	s.stepsLeft = stepsPerPoll
	s.poll()
	s.chargeStack()
}

func (s *State) poll() {
	if err := s.hook.Poll(); err != nil {
		s.Stop(err)
	}
}
