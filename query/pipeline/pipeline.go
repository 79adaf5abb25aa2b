// Package pipeline is the steps of FT.AGGREGATE. A Plan says what it needs of
// each document, and turns a stream of those into rows. It reads no store itself.
//
// A row under way is a slice with a slot for each value that any step yields.
// The same slice carries row after row, so a step that keeps one must copy it, and charge for the copy.
package pipeline

import (
	"fmt"
	"iter"
	"slices"

	"gridis/query/expression"
)

// Value is what a property holds.
type Value = expression.Value

// The limits of a plan.
const (
	MaxSteps      = 256
	MaxProperties = 1024 // that its steps load or make
)

// Documents describes what a plan is to run on.
type Documents struct {
	// Given names the properties that the search itself yields, such as a score. They are the first Inputs.
	Given []string
	// Field says whether the schema has a field of some name, and whether that is SORTABLE.
	Field func(name string) (exists, sortable bool)
	// AreHashes says that LOAD * makes a property of each field. Otherwise it makes one, $, of the whole document.
	AreHashes bool
}

// Input is a value that a plan needs of each document.
type Input struct {
	Form Form
	Name string // of a given property or a schema's field, or else a hash's field or a JSONPath
}

// Form is the way that an Input is read.
type Form uint8

// The forms.
const (
	Given      Form = iota
	Stored          // as the document has it
	Shown           // the same, but no step reads it, so it may be all the values of a path and not just the first
	Sorted          // as a SORTABLE field is sorted: Redis has text there in lower case
	Everything      // a list of all the document's names, each followed by its value
)

// Step is a Load, Apply, Filter, Group or Arrange.
type Step interface {
	// compile returns nil if the step has nothing to do to the rows.
	compile(p *Plan) (stage, error)
}

// rows is a stream of rows, each good until the next. It ends early if the run has failed.
type rows = iter.Seq[[]Value]

type stage func(r *run, in rows) rows

// property is a named slot.
type property struct {
	name string
	slot int
	form Form // Given for one that a step has made, too
}

// Plan is some steps, checked and bound to slots.
type Plan struct {
	Inputs []Input
	// Needs is how many of the first documents decide the rows, or -1 if they all do.
	Needs int

	documents  Documents
	inputSlots []int
	slots      int
	stages     []stage

	// These describe the rows after the steps so far.
	properties []property
	grouped    bool
	everything int  // the slot of LOAD *, or -1
	selected   bool // some step has dropped, merged or reordered rows
}

// Compile checks that each step has the properties that it reads.
func Compile(steps []Step, documents Documents) (*Plan, error) {
	if len(steps) > MaxSteps {
		return nil, fmt.Errorf("an aggregation can have %d steps", MaxSteps)
	}
	p := &Plan{Needs: -1, documents: documents, everything: -1}
	for _, name := range documents.Given {
		p.load(name, Input{Given, name})
	}
	for _, step := range steps {
		stage, err := step.compile(p)
		if err != nil {
			return nil, err
		}
		if p.slots > MaxProperties {
			return nil, errTooManyProperties
		}
		if stage != nil {
			p.stages = append(p.stages, stage)
		}
	}
	return p, nil
}

var errTooManyProperties = fmt.Errorf("an aggregation can load and make %d properties", MaxProperties)

func (p *Plan) newSlot() int {
	p.slots++
	return p.slots - 1
}

func (p *Plan) find(name string) int {
	return slices.IndexFunc(p.properties, func(known property) bool { return known.name == name })
}

// define gives a property a new slot. If the name is in use, it keeps its place in the row.
func (p *Plan) define(name string, form Form) (slot int) {
	made := property{name, p.newSlot(), form}
	if at := p.find(name); at >= 0 {
		p.properties[at] = made
	} else {
		p.properties = append(p.properties, made)
	}
	return made.slot
}

func (p *Plan) load(name string, input Input) (slot int) {
	slot = p.define(name, input.Form)
	p.Inputs, p.inputSlots = append(p.Inputs, input), append(p.inputSlots, slot)
	return slot
}

// resolve finds the slot of a property that a step reads. As in Redis, a SORTABLE field needs no LOAD,
// nor does any other field of the schema if the step loadsFields, as GROUPBY and SORTBY do.
func (p *Plan) resolve(name string, loadsFields bool) (slot int, err error) {
	if at := p.find(name); at >= 0 {
		known := &p.properties[at]
		if known.form == Shown {
			known.form, p.Inputs[slices.Index(p.inputSlots, known.slot)].Form = Stored, Stored
		}
		return known.slot, nil
	}
	switch exists, sortable := p.documents.Field(name); {
	case p.slots >= MaxProperties:
		return 0, errTooManyProperties
	case p.grouped:
	case p.everything >= 0 && p.documents.AreHashes:
		return p.load(name, Input{Stored, name}), nil
	case sortable:
		return p.load(name, Input{Sorted, name}), nil
	case exists && loadsFields:
		return p.load(name, Input{Stored, name}), nil
	}
	return 0, fmt.Errorf("Property `%.64s` not loaded nor in pipeline", name) //nolint:staticcheck // Redis's words
}
