package scripting

import (
	"cmp"
	"slices"
	"sync/atomic"

	"gridis/resp"
)

// BusyRun is a script or function that has run for so long that other commands are turned away.
type BusyRun struct {
	Name       string
	Words      []string
	Began      int64 // Unix milliseconds
	IsFunction bool

	wrote, killed atomic.Bool
	end           func() // lets commands in again
}

// Err is what other commands are told.
func (b *BusyRun) Err() error {
	if b.IsFunction {
		return resp.Error("BUSY Redis is busy running a script. You can only call FUNCTION KILL or SHUTDOWN NOSAVE.")
	}
	return resp.Error("BUSY Redis is busy running a script. You can only call SCRIPT KILL or SHUTDOWN NOSAVE.")
}

// kill stops the run soon, unless it has written. The caller says which kind it means.
func (b *BusyRun) kill(function bool) error {
	switch {
	case b.wrote.Load():
		return resp.Error("UNKILLABLE Sorry the script already executed write commands against the dataset. " +
			"You can either wait the script termination or kill the server in a hard way using the SHUTDOWN NOSAVE command.")
	case function != b.IsFunction:
		return b.Err()
	}
	b.killed.Store(true)
	return nil
}

// BusyRuns is some runs that are turning commands away, oldest first.
type BusyRuns []*BusyRun

// Kill stops those that are scripts, or else functions, and have not written. It fails if there is no such run.
func (runs BusyRuns) Kill(function bool) (refusal error) {
	killed := false
	for _, run := range runs {
		err := run.kill(function)
		killed, refusal = killed || err == nil, cmp.Or(refusal, err)
	}
	if killed {
		return nil
	}
	return refusal
}

// Busy lists the runs that are turning commands away. It needs no lock.
func (r *Runtime) Busy() BusyRuns {
	r.busyMu.Lock()
	defer r.busyMu.Unlock()
	return slices.Clone(r.busy)
}

func (m *machine) beginBusy() {
	b := &BusyRun{Name: m.name, Began: m.watch.began, IsFunction: m.kind == functionKind}
	for _, word := range m.Invoker.Words() {
		b.Words = append(b.Words, string(word))
	}
	b.wrote.Store(m.watch.writes > 0)
	r := m.runtime
	r.busyMu.Lock()
	r.busy = append(r.busy, b)
	r.busyMu.Unlock()
	m.watch.busy, b.end = b, r.options.BeginBusy(b.Err())
	r.options.Log.Warn("a script is holding up its tenant", "script", m.name)
}

func (m *machine) endBusy() {
	b, r := m.watch.busy, m.runtime
	if b == nil {
		return
	}
	b.end()
	r.busyMu.Lock()
	defer r.busyMu.Unlock()
	r.busy = slices.DeleteFunc(r.busy, func(other *BusyRun) bool { return other == b })
}
