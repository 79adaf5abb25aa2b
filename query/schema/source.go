package schema

import (
	"bytes"
	"errors"
	"fmt"

	"gridis/query/attribute"
	"gridis/query/jsonpath"
	"gridis/store"
	"gridis/store/json"
)

// Source is where an entry has some values: at a JSONPath of its document, or else in an attribute.
type Source struct {
	Identifier []byte
	path       *jsonpath.Path
}

// NewSource reads an identifier for keys of one kind, or with None of any.
func NewSource(identifier []byte, kind store.Kind) (Source, error) {
	s := Source{Identifier: identifier}
	if kind == store.Hash || kind == store.None && !bytes.HasPrefix(identifier, []byte("$.")) && !bytes.HasPrefix(identifier, []byte("$[")) {
		return s, nil
	}
	if bytes.Contains(identifier, []byte("=~")) { // it would take memory at a commit, when none can be refused
		return s, errors.New("a regular expression in the path of a field is not supported")
	}
	path, err := jsonpath.Parse(identifier)
	if err != nil {
		return s, fmt.Errorf("invalid JSONPath '%.64s': %w", identifier, err)
	}
	s.path = &path
	return s, nil
}

// patient is a jsonpath.Caller for work that a write depends on.
type patient struct{}

func (patient) Abandoned() bool { return false }

// anyNode reports whether test holds for some value that the path leads to. A path that is too costly leads to no more.
func (s *Source) anyNode(v *attribute.View, test func(json.Value) bool) (holds bool) {
	tx, root := v.Document()
	if root.Kind() == json.Missing {
		return false
	}
	search := jsonpath.NewSearchOf(tx, root, patient{})
	_ = search.Run(*s.path, func(node json.Value) bool {
		v.Work += 4
		holds = test(node)
		return !holds
	})
	return holds
}

// anyScalar is anyNode with arrays taken apart, and without nulls.
func (s *Source) anyScalar(v *attribute.View, test func(json.Value) bool) bool {
	return s.anyNode(v, func(node json.Value) bool {
		if node.Kind() != json.Array {
			return node.Kind() != json.Null && test(node)
		}
		for item := node.Items(0); item.Next(); v.Work++ {
			if item.Value.Kind() != json.Null && test(item.Value) {
				return true
			}
		}
		return false
	})
}

// Any implements attribute.Reading, with the values as they are stored.
func (s *Source) Any(v *attribute.View, test func(text []byte) bool) bool {
	if s.path == nil {
		return v.Any(attribute.Scope{}, s.Identifier, test)
	}
	return s.anyScalar(v, func(node json.Value) bool { return test(textOf(node)) })
}

func textOf(node json.Value) []byte {
	if node.Kind() == json.String {
		return node.Text()
	}
	return json.AppendText(nil, node)
}

// First returns the first value whole, even if it is an array or a null. It is good until the next is read.
func (s *Source) First(v *attribute.View) (text []byte, found bool) {
	if s.path == nil {
		return v.Get(s.Identifier)
	}
	text, kind := s.FirstOfKind(v)
	return text, kind != json.Missing
}

// FirstOfKind is First for a JSONPath, with the value's kind.
func (s *Source) FirstOfKind(v *attribute.View) (text []byte, kind json.Kind) {
	kind = json.Missing
	s.anyNode(v, func(node json.Value) bool {
		text, kind = textOf(node), node.Kind()
		return true
	})
	v.Work += len(text) / 64
	return text, kind
}

// Every is First, except that it gives all the values of a path, as a JSON array.
func (s *Source) Every(v *attribute.View) (text []byte, found bool) {
	if s.path == nil {
		return v.Get(s.Identifier)
	}
	s.anyNode(v, func(node json.Value) bool {
		text = json.AppendText(append(text, ','), node)
		return false
	})
	if text == nil {
		return nil, false
	}
	v.Work += len(text) / 64
	text[0] = '['
	return append(text, ']'), true
}
