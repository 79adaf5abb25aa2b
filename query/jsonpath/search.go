package jsonpath

import (
	"errors"

	"gridis/store"
	"gridis/store/json"
)

// A search holds its document's shard, so its work has a bound. That is enough for a few passes over any document.
const (
	freeSteps    = 20_000_000
	stepsPerByte = 4
)

// The reasons for which a search stops.
var (
	ErrTooCostly = errors.New("the JSON path was stopped because it takes too many steps on this document")
	ErrAbandoned = errors.New("the JSON path was stopped because its client has gone")
)

// Caller is whoever waits for a search.
type Caller interface {
	// Abandoned reports whether it has gone.
	Abandoned() bool
}

// Search runs paths on one document, which must not change meanwhile. They share one allowance of steps.
type Search struct {
	tx     *store.Tx
	caller Caller
	root   json.Value

	at        json.Address
	stepsLeft int
	nextPoll  int // a value of stepsLeft
	regexps   map[string]compiled
	err       error
}

// NewSearch returns one on a document that exists.
func NewSearch(d *json.Document, caller Caller) Search {
	return newSearch(d.Tx(), d.Root(), d.Size(), caller)
}

// NewSearchOf returns one on any value. Its allowance does not grow with the value's size.
func NewSearchOf(tx *store.Tx, root json.Value, caller Caller) Search {
	return newSearch(tx, root, 0, caller)
}

func newSearch(tx *store.Tx, root json.Value, bytes int, caller Caller) Search {
	steps := freeSteps + stepsPerByte*bytes
	return Search{tx: tx, caller: caller, root: root, stepsLeft: steps, nextPoll: steps - pollSteps}
}

// A visitor is given a value that has been found, and reports whether to look for more.
type visitor = func(json.Value) (more bool)

// Run visits each value that a path leads to.
func (s *Search) Run(p Path, visit visitor) error {
	s.walk(p.steps, s.root, visit)
	return s.err
}

// Err is the reason for which the search has stopped, if it has.
func (s *Search) Err() error { return s.err }

// Address is that of the value being visited. It is good until the visit returns.
func (s *Search) Address() json.Address { return s.at }

const pollSteps = 1 << 14

// Spend counts work of about one item a step, and reports whether the search may go on.
func (s *Search) Spend(steps int) bool {
	s.tx.Work(steps)
	s.stepsLeft -= steps
	if s.stepsLeft < s.nextPoll && s.err == nil {
		s.nextPoll = s.stepsLeft - pollSteps
		if s.stepsLeft < 0 {
			s.err = ErrTooCostly
		} else if s.caller.Abandoned() {
			s.err = ErrAbandoned
		}
	}
	return s.err == nil
}

// walk reports false once the search is to end, as do the methods below.
func (s *Search) walk(steps []step, v json.Value, visit visitor) bool {
	switch {
	case !s.Spend(1):
		return false
	case len(steps) == 0:
		return visit(v)
	case !v.Kind().IsContainer():
		return true
	}
	first, rest := &steps[0], steps[1:]
	more := s.choose(&first.selector, rest, v, visit)
	for i := 0; more && i < len(first.others); i++ {
		more = s.choose(&first.others[i], rest, v, visit)
	}
	if first.descends {
		for item := v.Items(0); more && item.Next(); {
			more = s.enter(item.Position, steps, item.Value, visit)
		}
	}
	return more
}

func (s *Search) enter(position int, steps []step, item json.Value, visit visitor) bool {
	if s.at == nil {
		s.at = make(json.Address, 0, 8)
	}
	s.at = append(s.at, position)
	more := s.walk(steps, item, visit)
	s.at = s.at[:len(s.at)-1]
	return more
}

// choose walks the rest of the steps from each item of a container that a selector picks.
func (s *Search) choose(by *selector, rest []step, container json.Value, visit visitor) bool {
	const itemsPerStep, scannedItems = 8, 256 // a lookup passes over some items
	length := container.Len()
	if !s.Spend(1 + min(length, scannedItems)/itemsPerStep + len(by.name)>>8) {
		return false
	}
	start, end, stride := 0, length, 1
	switch {
	case by.kind == byName:
		position, member := container.Member(by.name)
		return member.Kind() == json.Missing || s.enter(position, rest, member, visit)
	case by.kind > bySlice:
	case container.Kind() != json.Array:
		return true
	case by.kind == byIndex:
		start = clamp(by.start, length)
		end = start + 1
	default:
		start, end, stride = clamp(by.start, length), clamp(by.end, length), by.stride
	}
	more := true
	for item := container.Items(start); more && item.Position+1 < end && item.Next(); {
		if (item.Position-start)%stride == 0 && (by.filter == nil || s.holds(by.filter, item.Value)) {
			more = s.enter(item.Position, rest, item.Value, visit)
		} else {
			more = s.Spend(1)
		}
	}
	return more
}

// clamp makes a position one from 0 to length. As in Redis, that also goes for an index before the start.
func clamp(position, length int) int {
	if position < 0 {
		return max(position+length, 0)
	}
	return min(position, length)
}
