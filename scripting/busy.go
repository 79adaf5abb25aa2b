package scripting

import (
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
}

// Err is what other commands are told.
func (b *BusyRun) Err() error {
	if b.IsFunction {
		return resp.Error("BUSY Redis is busy running a script. You can only call FUNCTION KILL or SHUTDOWN NOSAVE.")
	}
	return resp.Error("BUSY Redis is busy running a script. You can only call SCRIPT KILL or SHUTDOWN NOSAVE.")
}

// Kill stops the run soon, unless it has written. The caller says which kind it means.
func (b *BusyRun) Kill(function bool) error {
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

// Busy is the run that is turning commands away, or nil. It needs no lock.
func (r *Runtime) Busy() *BusyRun { return r.busy.Load() }

func (m *machine) beginBusy() {
	b := &BusyRun{Name: m.name, Began: m.watch.began, IsFunction: m.kind == functionKind}
	for _, word := range m.Host.Words() {
		b.Words = append(b.Words, string(word))
	}
	b.wrote.Store(m.watch.writes > 0)
	m.watch.busy = b
	m.runtime.busy.Store(b)
	m.runtime.options.Busy.Begin(b.Err())
	m.runtime.options.Log.Warn("a script is holding up its tenant", "script", m.name)
}

func (m *machine) endBusy() {
	if m.watch.busy != nil {
		m.runtime.options.Busy.End()
		m.runtime.busy.Store(nil)
	}
}
