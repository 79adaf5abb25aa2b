// Package example says which entries are wanted, and matches entries against that. A tree of
// conditions has two syntaxes: a JSON object, and Redis's search language.
package example

import "gridis/query/attribute"

// Example is safe for concurrent use, once any Has is resolved.
type Example struct {
	// Has is its $has and $parent clauses. Each matches nothing until it is resolved.
	Has []*Has
	// Near is its clauses on vectors.
	Near  []*Near
	root  condition
	names [][]byte
	terms []*term
}

// Matches tests the entry that v shows.
func (e *Example) Matches(v *attribute.View) bool { return e.root.holds(v, attribute.Scope{}) }

// Names is the first few attributes that the example tests.
func (e *Example) Names() [][]byte { return e.names }

// Among is the example whose attribute must be one of some texts.
func Among(name []byte, texts map[string]struct{}) *Example {
	return &Example{root: &leaf{name: name, tests: []test{{operator: in, texts: texts}}}, names: [][]byte{name}}
}

// Everything is the example ALL.
func Everything() *Example { return &Example{root: both{}} }

// Has wants entries to which some entry of Keyset that matches Example refers, or with Parent those that refer to one.
type Has struct {
	Parent  bool
	Keyset  string
	Example *Example
	either
}

// Admit resolves the clause: it now also holds where the attribute is one of texts.
func (h *Has) Admit(name []byte, texts map[string]struct{}) {
	h.either = append(h.either, Among(name, texts).root)
}

type condition interface {
	holds(*attribute.View, attribute.Scope) bool
	// demand is what an entry's attribute must be like for the condition to hold, if it says.
	demand(name []byte) (Demand, bool)
}

type (
	both   []condition
	either []condition
	not    struct{ condition }

	// within holds if one of an attribute's JSON values meets the whole of its condition.
	within struct {
		name []byte
		condition
	}

	// leaf holds if one of an attribute's values passes all its tests.
	leaf struct {
		name    []byte
		reading attribute.Reading // if not nil, gives the values instead, and name is its ID
		tests   []test
		absent  bool // it holds if there is no value, instead
	}
)

func (all both) holds(v *attribute.View, scope attribute.Scope) bool {
	v.Work += len(all) / 4
	for _, c := range all {
		if !c.holds(v, scope) {
			return false
		}
	}
	return true
}

func (choices either) holds(v *attribute.View, scope attribute.Scope) bool {
	v.Work += len(choices) / 4
	for _, c := range choices {
		if c.holds(v, scope) {
			return true
		}
	}
	return false
}

func (n not) holds(v *attribute.View, scope attribute.Scope) bool {
	return !n.condition.holds(v, scope)
}

func (w within) holds(v *attribute.View, scope attribute.Scope) bool {
	return v.AnyScope(scope, w.name, func(inner attribute.Scope) bool { return w.condition.holds(v, inner) })
}

func (l *leaf) holds(v *attribute.View, scope attribute.Scope) bool {
	if l.reading != nil {
		return l.absent != l.reading.Any(v, func(text []byte) bool { return l.passes(v, text) })
	}
	return l.absent != v.Any(scope, l.name, func(text []byte) bool { return l.passes(v, text) })
}

func (l *leaf) passes(v *attribute.View, text []byte) bool {
	for i := range l.tests {
		v.Work += l.tests[i].cost(text)
		if !l.tests[i].passes(text) {
			return false
		}
	}
	return true
}
