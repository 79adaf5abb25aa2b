package engine

import (
	"runtime"
	"time"
)

// This file is the only place where a request waits or runs long.

// txPacer implements store.Pacer.
type txPacer struct{ *Executor }

func (h txPacer) Now() int64 { return h.work.meter.unixMilli }

// Detach says that the request under way is about to wait or run long.
func (x *Executor) Detach() {
	x.timeRunningFrames()
	if !x.work.detached {
		x.work.detached = true
		x.host.Detach()
	}
}

// Pace is called every so often during long work. It detaches after a millisecond, and yields after each one more.
func (x *Executor) Pace() {
	x.timeRunningFrames()
	m := &x.work.meter
	if now := m.read(); now-m.paced >= time.Millisecond {
		m.paced = now
		x.Detach()
		runtime.Gosched()
	}
}

// Aside runs work that may wait, and that is no part of any command's time.
func (x *Executor) Aside(work func()) {
	x.Detach()
	x.settleMeter()
	work()
	x.skipMeter()
}

// Sleep waits. The caller may be Closing afterwards.
func (x *Executor) Sleep(d time.Duration) {
	x.Aside(func() { time.Sleep(d) })
	if !x.host.Resume() {
		x.Closing = true
	}
}

// Park is Aside for a command that is blocked: the earlier replies leave, and so do pushes, for as long as wait takes.
func (x *Executor) Park(wait func()) {
	x.Aside(func() {
		x.host.Suspend(true)
		wait()
		x.host.Resume()
	})
	x.work.meter.resumed = x.work.meter.settled
}

// Detach implements command.Executor.
func (f *frame) Detach() { f.x.Detach() }

// Aside implements command.Executor.
func (f *frame) Aside(work func()) { f.x.Aside(work) }

// Abandoned implements command.Executor.
func (f *frame) Abandoned() bool {
	select {
	case <-f.x.gone:
		return true
	default:
		return false
	}
}
