package engine

import (
	"slices"
	"time"

	"gridis/command"
	"gridis/internal/skew"
	"gridis/tenant"
)

// meter is the clock of a workspace, and times its commands.
//
// Reading a clock costs a good part of a GET. So brief commands are timed as a
// run, and share its time evenly. A command is timed by itself if it is not
// known to be brief, once it has done much work, or if SLOWLOG or HOTKEYS asks for that much detail.
type meter struct {
	clock             *skew.Clock
	began             time.Time
	unixMilli         int64
	settled           time.Duration // the time up to here is accounted for
	paced             time.Duration
	resumed           time.Duration // when the last long wait ended
	run               tallies
	bytesIn, bytesOut int

	// While a transaction may yet start again, its commands are counted apart, so that only one try counts.
	holding     bool
	heldRun     tallies
	heldUpdates []func(*tenant.Totals)
	heldSlow    []tenant.SlowCommand
	heldLines   [][]byte // for monitors
}

// tallies are calls that have yet to be given their time.
type tallies []tally

type tally struct {
	spec  *command.Spec
	calls int64
}

func (ts *tallies) add(s *command.Spec, calls int64) {
	for i := range *ts {
		if t := &(*ts)[i]; t.spec == s {
			t.calls += calls
			return
		}
	}
	*ts = append(*ts, tally{s, calls})
}

func (ts tallies) calls() (calls int64) {
	for _, t := range ts {
		calls += t.calls
	}
	return calls
}

func (ts tallies) addTo(totals *tenant.Totals, unixMilli int64, each time.Duration) {
	for _, t := range ts {
		totals.Command(t.spec.ID()).CountCalls(t.calls, each)
	}
	totals.CountRecent(unixMilli/1000, ts.calls())
}

func (m *meter) start(clock *skew.Clock, bytesIn int) {
	m.clock, m.began = clock, time.Now()
	m.unixMilli, m.settled, m.paced, m.resumed, m.bytesIn = clock.Wall(m.began).UnixMilli(), 0, 0, 0, bytesIn
}

func (m *meter) read() time.Duration {
	elapsed := time.Since(m.began)
	m.unixMilli = m.clock.Wall(m.began.Add(elapsed)).UnixMilli()
	return elapsed
}

// count adds a call to the run.
func (m *meter) count(s *command.Spec) {
	if m.holding {
		m.heldRun.add(s, 1)
	} else {
		m.run.add(s, 1)
	}
}

// hold keeps what is counted from now on apart, until discard or Executor.releaseMeter.
func (m *meter) hold() { m.holding = true }

func (m *meter) discard() {
	m.holding, m.heldRun, m.heldUpdates, m.heldSlow, m.heldLines = false, m.heldRun[:0], nil, nil, nil
}

func (x *Executor) releaseMeter() {
	m := &x.work.meter
	for _, t := range m.heldRun {
		m.run.add(t.spec, t.calls)
	}
	for _, update := range m.heldUpdates {
		x.Tenant.Stats.Update(x.work.stripe, update)
	}
	for _, slow := range m.heldSlow {
		x.logSlow(slow)
	}
	for _, line := range m.heldLines {
		x.Tenant.Monitors.Show(line)
	}
	m.discard()
}

// updateStats may call update later, after the frame that asked has gone on to another command.
func (x *Executor) updateStats(update func(*tenant.Totals)) {
	m := &x.work.meter
	if !m.holding {
		x.Tenant.Stats.Update(x.work.stripe, update)
		return
	}
	m.heldUpdates = append(m.heldUpdates, update)
}

// LastReading is no earlier than the requests came, nor than the clock was last read.
func (x *Executor) LastReading() time.Time {
	m := &x.work.meter
	if m.settled == 0 {
		return m.began
	}
	return time.Now() // settled leaves out a suspend, which a near cache's lease must count
}

// ActiveAt is when the clock was last settled.
func (x *Executor) ActiveAt() time.Time { return x.work.meter.began.Add(x.work.meter.settled) }

// ActiveSince is when the requests came, or else when the caller was last unblocked.
func (x *Executor) ActiveSince() time.Time { return x.work.meter.began.Add(x.work.meter.resumed) }

// ReadClock brings LastReading, and the tenant's statistics, up to date.
func (x *Executor) ReadClock() { x.settleMeter() }

// CountOutput adds to the bytes that the caller has been sent.
func (x *Executor) CountOutput(bytes int) { x.work.meter.bytesOut += bytes }

func (f *frame) startMeter() {
	f.timed, f.waited = false, false
	// A command with keys takes little time, or else counts its work.
	brief := len(f.Spec.Keys) > 0 || f.Spec.Is(command.Fast)
	if !brief || f.Tenant.HotKeys.IsOn() || timesEachCommand(f.Tenant.Options().SlowAfter) {
		f.x.timeRunningFrames()
	}
}

func timesEachCommand(slowAfter time.Duration) bool {
	return 0 <= slowAfter && slowAfter < time.Millisecond
}

func (x *Executor) timeRunningFrames() {
	for f := x.running; f != nil && !f.timed; f = f.parent {
		x.settleMeter()
		f.timed, f.started = true, x.work.meter.settled
	}
}

func (f *frame) stopMeter() {
	x, m := f.x, &f.x.work.meter
	x.running = f.parent
	switch {
	case f.waited:
	case f.timed:
		x.settleMeter()
		took := m.settled - f.started
		x.countCall(f.Spec, took)
		f.noteDuration(took)
	default:
		m.count(f.Spec)
	}
}

// countCall does not go through updateStats unless it must, since that allocates.
func (x *Executor) countCall(s *command.Spec, took time.Duration) {
	m := &x.work.meter
	if m.holding {
		x.updateStats(func(totals *tenant.Totals) { tallies{{s, 1}}.addTo(totals, m.unixMilli, took) })
	} else {
		x.Tenant.Stats.Update(x.work.stripe, func(totals *tenant.Totals) { tallies{{s, 1}}.addTo(totals, m.unixMilli, took) })
	}
}

// suspendMeter returns the time so far of a command that is about to block, which must then count itself.
func (f *frame) suspendMeter() time.Duration {
	f.x.timeRunningFrames()
	f.x.settleMeter()
	f.waited = true
	return f.x.work.meter.settled - f.started
}

// settleMeter shares the time since it was last called among the commands of the run.
func (x *Executor) settleMeter() {
	m := &x.work.meter
	now := m.read()
	each := (now - m.settled) / time.Duration(max(m.run.calls()+m.heldRun.calls(), 1))
	if len(m.run) > 0 || m.bytesIn+m.bytesOut > 0 {
		x.Tenant.Stats.Update(x.work.stripe, func(totals *tenant.Totals) {
			totals.Reads += int64(min(m.bytesIn, 1))
			totals.BytesIn += int64(m.bytesIn)
			totals.BytesOut += int64(m.bytesOut)
			m.run.addTo(totals, m.unixMilli, each)
		})
	}
	if len(m.heldRun) > 0 {
		run := slices.Clone(m.heldRun)
		x.updateStats(func(totals *tenant.Totals) { run.addTo(totals, m.unixMilli, each) })
	}
	m.run, m.heldRun, m.settled, m.bytesIn, m.bytesOut = m.run[:0], m.heldRun[:0], now, 0, 0
}

// skipMeter leaves a wait out of every command's time.
func (x *Executor) skipMeter() {
	m := &x.work.meter
	now := m.read()
	for f := x.running; f != nil; f = f.parent {
		f.started += now - m.settled
	}
	m.settled, m.paced = now, now
}
