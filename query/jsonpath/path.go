// Package jsonpath finds values in JSON documents, by JSONPath and by the older dotted paths, as Redis reads them.
package jsonpath

import (
	"slices"

	"gridis/store/json"
)

// Path is a parsed path. It points into the text that it was parsed from.
type Path struct {
	// Legacy is true of a dotted path, for which commands answer with one value instead of a list.
	Legacy bool
	steps  []step
}

// A step leads from a value to some of its items, or if it descends, to those of every value within it as well.
type step struct {
	selector
	others   []selector // the rest of a list such as [0,2]
	descends bool
}

type selector struct {
	kind selectorKind
	name []byte
	// An index is start. Negative positions count from the end.
	start, end, stride int
	filter             *condition
}

type selectorKind uint8

const (
	byName selectorKind = iota
	byIndex
	bySlice
	byFilter
	everyItem
)

// A condition tests one item. It joins parts, compares left with right, or says that left exists.
type condition struct {
	operator    operator
	parts       []condition
	left, right operand
}

type operator string

const (
	exists         operator = ""
	and            operator = "&&"
	or             operator = "||"
	equal          operator = "=="
	unequal        operator = "!="
	matches        operator = "=~"
	lessOrEqual    operator = "<="
	greaterOrEqual operator = ">="
	less           operator = "<"
	greater        operator = ">"
)

// An operand is a literal, or else the values that some steps lead to, from the item or from the root.
type operand struct {
	literal  json.Value
	steps    []step
	fromRoot bool
}

// IsRoot reports whether the path is that of the whole document.
func (p Path) IsRoot() bool { return len(p.steps) == 0 }

// IsStatic reports whether the path is only single names and indexes, and so leads to at most one value.
func (p Path) IsStatic() bool {
	return !slices.ContainsFunc(p.steps, func(s step) bool { return s.descends || s.others != nil || s.kind > byIndex })
}

// CutName takes the last step off a static path that is not the root, and reports whether that is a name.
func (p Path) CutName() (parent Path, name []byte, isName bool) {
	last := len(p.steps) - 1
	return Path{p.Legacy, p.steps[:last]}, p.steps[last].name, p.steps[last].kind == byName
}

// AppendName adds a step to the text of a JSONPath, for a name of any characters.
func AppendName(path []byte, name []byte) []byte {
	path = append(path, `["`...)
	for _, b := range name {
		if b == '"' || b == '\\' {
			path = append(path, '\\')
		}
		path = append(path, b)
	}
	return append(path, `"]`...)
}
