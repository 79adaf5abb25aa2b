package command

import (
	"time"

	"gridis/tenant"
)

// meter is the clock of one Feed, and times its commands.
//
// Reading a clock costs a good part of a GET. So brief commands are timed as a
// run, and share its time evenly. A command is timed by itself if it is not
// known to be brief, once it has done much work, or if SLOWLOG asks for that much detail.
type meter struct {
	began             time.Time
	unixMilli         int64
	settled           time.Duration // the time up to here is accounted for
	paced             time.Duration
	run               []tally
	bytesIn, bytesOut int
}

type tally struct {
	spec  *Spec
	calls int64
}

func (m *meter) start(bytesIn int) {
	m.began = time.Now()
	m.unixMilli, m.settled, m.paced, m.bytesIn = m.began.UnixMilli(), 0, 0, bytesIn
}

func (m *meter) read() time.Duration {
	elapsed := time.Since(m.began)
	m.unixMilli = m.began.Add(elapsed).UnixMilli()
	return elapsed
}

// now is no earlier than the requests came, nor than the clock was last read.
func (m *meter) now() time.Time {
	if m.settled == 0 {
		return m.began
	}
	return time.Now() // settled leaves out a suspend, which a near cache's lease must count
}

func (cl *Client) startMeter(c *Call) {
	c.timed, c.waited = false, false
	if slow := cl.tenant.Options().SlowAfter; !c.Spec.brief() || 0 <= slow && slow < time.Millisecond {
		cl.timeRunningCalls()
	}
}

// brief commands take little time, or else count their work.
func (s *Spec) brief() bool { return len(s.Keys) > 0 || s.Is(Fast) }

func (cl *Client) timeRunningCalls() {
	for c := cl.running; c != nil && !c.timed; c = c.caller {
		cl.settleMeter()
		c.timed, c.started = true, cl.work.meter.settled
	}
}

func (cl *Client) stopMeter(c *Call) {
	m := &cl.work.meter
	if cl.running = c.caller; c.waited {
		return
	}
	if c.timed {
		cl.settleMeter()
		c.countTimed(cl.work.stripe, m.unixMilli, m.settled-c.started)
		return
	}
	m.count(c.Spec)
}

// count adds a call to the run.
func (m *meter) count(s *Spec) {
	for i := range m.run {
		if m.run[i].spec == s {
			m.run[i].calls++
			return
		}
	}
	m.run = append(m.run, tally{s, 1})
}

// suspendMeter returns the time so far of a command that is about to block, which must then count itself.
func (cl *Client) suspendMeter(c *Call) time.Duration {
	cl.timeRunningCalls()
	cl.settleMeter()
	c.waited = true
	return cl.work.meter.settled - c.started
}

func (c *Call) countTimed(stripe int, unixMilli int64, took time.Duration) {
	c.Tenant.Stats.Update(stripe, func(totals *tenant.Totals) {
		totals.Command(c.Spec.id).CountCalls(1, took)
		totals.CountRecent(unixMilli/1000, 1)
	})
	c.noteDuration(took)
}

// settleMeter shares the time since it was last called among the commands of the run.
func (cl *Client) settleMeter() {
	m := &cl.work.meter
	now := m.read()
	var calls int64
	for _, t := range m.run {
		calls += t.calls
	}
	if calls > 0 || m.bytesIn+m.bytesOut > 0 {
		cl.tenant.Stats.Update(cl.work.stripe, func(totals *tenant.Totals) {
			totals.BytesIn += int64(m.bytesIn)
			totals.BytesOut += int64(m.bytesOut)
			totals.CountRecent(m.unixMilli/1000, calls)
			for _, t := range m.run {
				totals.Command(t.spec.id).CountCalls(t.calls, (now-m.settled)/time.Duration(calls))
			}
		})
	}
	m.run, m.settled, m.bytesIn, m.bytesOut = m.run[:0], now, 0, 0
}

// skipMeter leaves a wait out of every command's time.
func (cl *Client) skipMeter() {
	m := &cl.work.meter
	now := m.read()
	for c := cl.running; c != nil; c = c.caller {
		c.started += now - m.settled
	}
	m.settled, m.paced = now, now
}
