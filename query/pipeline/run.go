package pipeline

import (
	"errors"
	"fmt"
	"iter"

	"gridis/query/expression"
)

// ErrAbandoned ends a run whose result nobody waits for.
var ErrAbandoned = errors.New("the aggregation was abandoned")

// Host is what a run tells of its cost, and asks whether to go on. Borrow and Work are as store.Tx has them, and may panic.
type Host interface {
	Borrow(bytes int)
	Work(steps int)
	Abandoned() bool
}

// Field is a property of a row in a result.
type Field struct {
	Name  string
	Value Value
}

// Row is the properties that one row of a result has.
type Row []Field

// Size is about how many bytes the row takes.
func (row Row) Size() int {
	const rowBytes, fieldBytes = 48, 56 // the first with its place in a slice that grows
	size := rowBytes + fieldBytes*cap(row)
	for _, f := range row {
		size += len(f.Name) + f.Value.Size() - Value{}.Size()
	}
	return size
}

// Result is what a plan makes of some documents.
type Result struct {
	Rows []Row
	// Total is the number of matches, or of groups, less the rows that a FILTER has dropped since.
	Total int
}

// bytesPerStep is how much text counts as one step of work.
const bytesPerStep = 256

// run is the state that the stages share.
type run struct {
	host    Host
	maxRows int
	total   int
	err     error

	held, borrowed int // the second is the most that the first has been
	unpolled       int // steps since the host was asked whether to go on

	evaluator expression.Evaluator
	operands  []Value
}

// Run takes each document's Inputs. matches is their number, counting any that the caller leaves out because of Needs.
// It fails if there are more than maxRows groups or rows.
func (p *Plan) Run(host Host, documents iter.Seq[[]Value], matches, maxRows int) (Result, error) {
	r := &run{host: host, maxRows: maxRows, total: matches}
	stream := p.source(r, documents)
	for _, stage := range p.stages {
		stream = stage(r, stream)
	}
	var result []Row
	for slots := range stream {
		row := p.row(r, slots)
		r.hold(row.Size())
		if !r.admits(len(result)+1, "rows") {
			break
		}
		result = append(result, row)
	}
	return Result{result, r.total}, r.err
}

func (p *Plan) source(r *run, documents iter.Seq[[]Value]) rows {
	return func(yield func([]Value) bool) {
		row := make([]Value, p.slots)
		for inputs := range documents {
			for i, slot := range p.inputSlots {
				row[slot] = inputs[i]
			}
			r.work(1 + len(inputs))
			if r.err != nil || !yield(row) {
				return
			}
		}
	}
}

// row has the named properties first, and then the rest of what LOAD * found.
func (p *Plan) row(r *run, slots []Value) Row {
	var rest []Value
	if p.everything >= 0 {
		rest = slots[p.everything].Items()
	}
	row := make(Row, 0, len(p.properties)+len(rest)/2)
	for _, known := range p.properties {
		if v := slots[known.slot]; v.Kind() != expression.Missing {
			row = append(row, Field{known.name, v})
		}
	}
	for ; len(rest) >= 2; rest = rest[2:] {
		r.work(1 + len(p.properties)/16)
		if name := rest[0].String(); p.find(name) < 0 {
			row = append(row, Field{name, rest[1]})
		}
	}
	return row
}

func (r *run) fail(err error) {
	if r.err == nil {
		r.err = err
	}
}

// admits reports whether the run goes on with so many rows or groups.
func (r *run) admits(count int, what string) bool {
	if count > r.maxRows {
		r.fail(fmt.Errorf("the aggregation has more than %d %s (query-max-results)", r.maxRows, what))
	}
	return r.err == nil
}

func (r *run) work(steps int) {
	const stepsPerPoll = 1 << 14
	r.host.Work(steps)
	r.unpolled += steps
	if r.unpolled < stepsPerPoll {
		return
	}
	r.unpolled = 0
	if r.host.Abandoned() {
		r.fail(ErrAbandoned)
	}
}

// hold charges for memory until release. What is released is used again, and so only the peak is borrowed.
func (r *run) hold(bytes int) {
	r.held += bytes
	if r.held > r.borrowed {
		r.host.Borrow(r.held - r.borrowed)
		r.borrowed = r.held
	}
	r.work(bytes / bytesPerStep)
}

func (r *run) release(bytes int) { r.held -= bytes }

func sizeOf(values []Value) (bytes int) {
	for _, v := range values {
		bytes += v.Size()
	}
	return bytes
}
