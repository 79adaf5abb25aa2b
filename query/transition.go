package query

import (
	"slices"

	"gridis/query/attribute"
	"gridis/query/example"
	"gridis/store"
)

// Listener is told what becomes of the entries of keysets. Its methods run under
// a transaction's locks, on many goroutines at once, and must not change entries.
type Listener interface {
	// Interest is asked before an entry of k changes. It returns the examples to
	// match the entry against.
	Interest(k *Keyset) (examples *example.Set, interested bool)
	// MaxStateBytes is the most that a State may hold of an entry's attributes.
	MaxStateBytes() int
	// Changed is given a transaction's transitions in order, as it commits. It may
	// keep them, and may Emit. What was rolled back or replayed is left out.
	Changed(tx *store.Tx, transitions []Transition)
	// Defined says, under every lock and in a replay too, that a name now stands for k, or with nil for nothing.
	Defined(tx *store.Tx, name string, k *Keyset)
}

// Listen sets the registry's one Listener, before there are any transactions.
func (r *Registry) Listen(l Listener) { r.listener = l }

// Cause is the kind of a Transition.
type Cause uint8

// The causes.
const (
	Inserted Cause = iota
	Updated
	Deleted
	Expired
	Evicted
	Cleared    // the database was flushed or swapped, so there is no Key, Before or After
	Dropped    // the keyset was; like Cleared, but for every database
	Created    // the same, for the continuous queries on an earlier keyset of its name
	Overflowed // the transaction had no room for some of its transitions; otherwise like Cleared
)

// Clears reports whether the transition is about all the entries, and so leaves a copy of them out of date.
func (c Cause) Clears() bool { return c >= Cleared }

// String is the cause as map events name it.
func (c Cause) String() string {
	return [...]string{"inserted", "updated", "deleted", "expired", "evicted", "cleared", "cleared", "cleared", "gap"}[min(c, Overflowed)]
}

// Transition is all that one transaction did to one entry of one keyset. A change
// of TTL alone is none, and a key that expires and is written anew makes two.
type Transition struct {
	Keyset        *Keyset
	Cause         Cause
	DB            int
	Key           []byte
	Examples      *example.Set // as Interest gave them
	Before, After State
}

// State is a copy of an entry at one moment.
type State struct {
	Exists bool
	Kind   store.Kind
	// Attributes is those that WITHVALUES shows, or nil if Truncated.
	Attributes attribute.Map
	Truncated  bool
	matching   []int // ascending
}

// Matches reports whether the whole entry matched the example at this place in the transition's Examples.
func (s *State) Matches(place int) bool {
	_, matches := slices.BinarySearch(s.matching, place)
	return matches
}

// Concerned lists the places in Examples of those that the transition may be news to, ascending.
func (t *Transition) Concerned() []int {
	places := slices.Concat(t.Before.matching, t.After.matching)
	if t.Cause.Clears() {
		for place := range t.Examples.All() {
			places = append(places, place)
		}
	}
	slices.Sort(places)
	return slices.Compact(places)
}

// opening is an entry's transitions before their After is known.
type opening struct {
	transitions []Transition
	event       string // of the first change
}

func (op *opening) ended() bool {
	return op.event == store.EventExpired || op.event == store.EventEvicted
}

func (o *observer) openTransitions(c *catalog, e *store.Entry, event string) {
	if op := o.changing.find(e); op != nil && !op.ended() {
		return
	}
	var transitions []Transition
	var key []byte
	for _, k := range c.all {
		if !k.Pattern.Includes(e.Key()) {
			continue
		}
		if examples, interested := o.registry.listener.Interest(k); interested {
			if key == nil {
				key = append([]byte{}, e.Key()...)
			}
			t := Transition{Keyset: k, DB: e.DB(), Key: key, Examples: examples}
			if o.mayTell(&t, 1) {
				t.Before = o.stateOf(e, &t)
				transitions = append(transitions, t)
			}
		}
	}
	if transitions != nil {
		o.changing.add(e, opening{transitions, event})
	}
}

func (o *observer) closeTransitions() {
	for e, op := range o.changing.drain(o.tx) {
		for _, t := range op.transitions {
			if !op.ended() {
				t.After = o.stateOf(e, &t)
			}
			switch {
			case t.Before.Exists && t.After.Exists:
				t.Cause = Updated
			case t.After.Exists:
				t.Cause = Inserted
			case !t.Before.Exists:
				continue
			case op.event == store.EventExpired || op.event == store.EventFieldExpired:
				t.Cause = Expired
			case op.event == store.EventEvicted:
				t.Cause = Evicted
			default:
				t.Cause = Deleted
			}
			if o.fit(&t) {
				o.addTransition(t)
			}
		}
	}
}

// noteCleared passes over the empty databases that a FLUSHALL takes in, but not one that a swap fills from other.
func (o *observer) noteCleared(db, other int) {
	hasKeys := o.tx.Size(db).Keys > 0 || o.tx.Size(other).Keys > 0
	isNews := db == o.tx.DB() || hasKeys
	if c, _ := o.tx.Adopted(); c != nil {
		// Of the partitions that it clears, the decider tells. The events of the others come later, so
		// one that is about to tell of writes from before the flush must tell of that again.
		isNews = c.Was != store.None || hasKeys && len(o.transitions) > 0
	}
	if !isNews || store.IsStaged(db) {
		return
	}
	for _, k := range o.registry.All() {
		if examples, interested := o.registry.listener.Interest(k); interested {
			o.addTransition(Transition{Keyset: k, Cause: Cleared, DB: db, Examples: examples})
		}
	}
}

// noteRedefined makes one transition for all databases. Which of them have keys, the definer's own copy cannot tell.
func (o *observer) noteRedefined(k *Keyset, cause Cause) {
	if o.registry.listener == nil {
		return
	}
	if examples, _ := o.registry.listener.Interest(k); cause != Created || len(examples.All()) > 0 {
		o.addTransition(Transition{Keyset: k, Cause: cause, DB: o.tx.DB(), Examples: examples})
	}
}

func (o *observer) addTransition(t Transition) {
	if o.tx.Undoable() {
		n := len(o.transitions)
		o.tx.OnUndo(len(t.Before.Attributes)+len(t.After.Attributes), func() { o.transitions = o.transitions[:n] })
	}
	o.transitions = append(o.transitions, t)
}

func (o *observer) stateOf(e *store.Entry, t *Transition) State {
	if !t.Keyset.Show(&o.view, e) {
		return State{}
	}
	attributes, whole := o.view.Copy(min(o.registry.listener.MaxStateBytes(), max(o.maxValueBytes()-o.made.values, 0)))
	s := State{Exists: true, Kind: e.Kind(), Attributes: attributes, Truncated: !whole, matching: t.Examples.Matching(&o.view)}
	o.made.values += len(attributes)
	o.made.events += 8 * len(s.matching)
	o.pace()
	return s
}
