package scripting

import (
	"errors"
	"fmt"
)

// watch is what it takes to hold a run to its limits.
type watch struct {
	began     int64
	polled    bool
	loading   bool // a library, whose functions are being registered
	busy      *BusyRun
	writes    int
	heldBytes int   // by the transaction, when the run began
	usedBytes int64 // by the data, after the first few writes
}

const (
	loadMillis = 500 // as in Redis
	// graceMillis is how long a run may last and still finish when its connection has been killed, or it is hurried.
	graceMillis = 1000
	// Measuring the data takes a look at every shard, so a run that writes little is spared it.
	unmeasuredWrites = 8
)

var (
	errLoadTime = errors.New("FUNCTION LOAD timeout")
	errKilled   = errors.New("Script killed by user with SCRIPT KILL...") //nolint:staticcheck // Redis's words
	errOrphaned = errors.New("script stopped and rolled back, because its connection was killed")
	errInTheWay = errors.New("script stopped and rolled back, because it was holding up a change to the cluster's definitions")
)

func errLimit(what string, limit int64, unit, setting string) error {
	return fmt.Errorf("script exceeded the %s of %d %s (%s) and was rolled back", what, limit, unit, setting)
}

func (l *Limits) errScriptTime() error {
	return errLimit("time limit", l.ScriptMillis, "ms", "script-max-time")
}

func (l *Limits) errMemory() error {
	return errLimit("memory limit", l.MemoryBytes, "bytes", "script-max-memory")
}

// Poll implements sandbox.Hook.
func (m *machine) Poll() error {
	m.watch.polled = true
	m.Invoker.Pace()
	return m.checkTime()
}

func (m *machine) checkTime() error {
	elapsed, limits := m.Invoker.Now()-m.watch.began, &m.Limits
	switch {
	case elapsed == 0:
		return nil
	case m.watch.loading && elapsed > loadMillis:
		return errLoadTime
	case m.kind == processorKind && elapsed > limits.ProcessorMillis:
		return errLimit("time limit", limits.ProcessorMillis, "ms", "processor-max-time")
	case m.kind != processorKind && elapsed > limits.ScriptMillis:
		return limits.errScriptTime()
	case elapsed > graceMillis && m.Invoker.Killed():
		return errOrphaned
	case elapsed > graceMillis && m.runtime.hurried.Load():
		return errInTheWay
	case m.watch.busy != nil && m.watch.busy.killed.Load():
		return errKilled
	case m.watch.busy == nil && m.kind != processorKind && !m.watch.loading && 0 < limits.BusyMillis && limits.BusyMillis <= elapsed:
		m.beginBusy()
	}
	return nil
}

// checkCommand follows each command, which may have taken long or changed much.
func (m *machine) checkCommand(wrote bool) error {
	w := &m.watch
	changed := int64(m.Tx.HeldBytes() - w.heldBytes)
	if wrote {
		w.writes++
		if w.writes == unmeasuredWrites {
			w.usedBytes = m.Tx.UsedBytes()
		} else if w.writes > unmeasuredWrites {
			changed += m.Tx.UsedBytes() - w.usedBytes
		}
		if w.busy != nil {
			w.busy.wrote.Store(true)
		}
	}
	if changed > m.Limits.MemoryBytes {
		return m.Limits.errMemory()
	}
	return m.checkTime()
}
