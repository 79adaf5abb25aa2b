package scheduler

import "gridis/store/codec"

// Status is how a run stands. The values are stored.
type Status uint8

// The statuses.
const (
	Started Status = iota
	Completed
	Failed
)

// String is also the type of the event that announces the status.
func (s Status) String() string { return [...]string{"started", "completed", "failed"}[s] }

// Run is one run of a timer.
type Run struct {
	Timer      string
	Number     int64 // counts from 1, and goes on counting when the timer is replaced
	Due        int64
	Start, End int64 // End is 0 while the run is under way
	Status     Status
	// Outcome is the reply as JSON, or the error. A long reply is left out, and a long error is cut.
	Outcome []byte
	// Inherited means that the timer has since been replaced by one with another audience, which says nothing about Outcome.
	Inherited bool
}

const (
	maxOutcomeBytes = 256
	inheritedFlag   = 4 // is stored with the status, and never with Started
)

// A history is a timer's latest runs, newest first, packed.
type history string

func (h history) runs(timer string) (runs []Run, err error) {
	for r := codec.Read([]byte(h)); len(r.Rest()) > 0; {
		run := readRun(&r)
		if r.Err() != nil || run.Status > Failed {
			return nil, codec.ErrCorrupt
		}
		run.Timer = timer
		runs = append(runs, run)
	}
	return runs, nil
}

// unfinished reports whether the newest run is Started. A run begins with its status.
func (h history) unfinished() bool { return h != "" && h[0] == byte(Started) }

// with adds a run, or replaces its earlier state, and keeps at most length runs.
func (h history) with(run *Run, length int) history {
	record := appendRun(make(codec.Record, 0, 1024), run)
	r := codec.Read([]byte(h))
	if h.unfinished() {
		readRun(&r)
	}
	older := r.Rest()
	for ; length > 1 && len(r.Rest()) > 0; length-- {
		readRun(&r)
	}
	return history(append(record, older[:len(older)-len(r.Rest())]...))
}

// inherited marks every finished run as Inherited.
func (h history) inherited() history {
	var record codec.Record
	for r := codec.Read([]byte(h)); len(r.Rest()) > 0; {
		run := readRun(&r)
		run.Inherited = run.Status != Started
		record = appendRun(record, &run)
	}
	return history(record)
}

func appendRun(r codec.Record, run *Run) codec.Record {
	status := int64(run.Status)
	if run.Inherited {
		status |= inheritedFlag
	}
	return r.Int(status).Int(run.Number).Int(run.Due).Int(run.Start - run.Due).Int(max(run.End-run.Start, 0)).Bytes(run.Outcome)
}

func readRun(r *codec.Reader) Run {
	status := r.Int()
	run := Run{Status: Status(status &^ inheritedFlag), Inherited: status&inheritedFlag != 0, Number: r.Int(), Due: r.Int()}
	run.Start = run.Due + r.Int()
	took := r.Int()
	if run.Status != Started {
		run.End = run.Start + took
	}
	run.Outcome = r.Bytes()
	return run
}
