package attribute

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
)

// MaxDepth is how deeply a stored JSON object may nest and still have paths.
const MaxDepth = 128

// ParseObject reads a JSON object that a client has sent. The error completes a sentence about it.
func ParseObject(text []byte, maxDepth int) (gjson.Result, error) {
	if nestsBeyond(text, maxDepth) {
		return gjson.Result{}, fmt.Errorf("has more than %d levels", maxDepth)
	}
	if !gjson.ValidBytes(text) {
		// Only the slower parser says what is wrong.
		if fault, ok := errors.AsType[*json.SyntaxError](json.Unmarshal(text, new(json.RawMessage))); ok {
			return gjson.Result{}, fmt.Errorf("is not valid JSON: %w, at byte %d", fault, fault.Offset)
		}
		return gjson.Result{}, errors.New("is not valid JSON")
	}
	if object := gjson.ParseBytes(text); object.IsObject() {
		return object, nil
	}
	return gjson.Result{}, errors.New("must be a JSON object")
}

// AppendText adds a JSON value as an attribute's text: a string without its quotes, anything else as written.
func AppendText(dst []byte, node gjson.Result) []byte {
	if node.Type == gjson.String {
		return append(dst, node.Str...)
	}
	return append(dst, node.Raw...)
}

// storedObject returns a string's value if that is a JSON object, and otherwise "".
func storedObject(text []byte) string {
	trimmed := bytes.Trim(text, " \t\r\n")
	if len(trimmed) < 2 || trimmed[0] != '{' || trimmed[len(trimmed)-1] != '}' || nestsBeyond(trimmed, MaxDepth) || !gjson.ValidBytes(trimmed) {
		return ""
	}
	return string(trimmed)
}

// nestsBeyond must come before gjson, which recurses without limit.
func nestsBeyond(text []byte, maxDepth int) bool {
	if len(text) <= maxDepth {
		return false
	}
	depth, quoted := 0, false
	for i := 0; i < len(text) && depth <= maxDepth; i++ {
		switch b := text[i]; {
		case b == '"':
			quoted = !quoted
		case b == '\\':
			i++
		case quoted:
		case b == '{' || b == '[':
			depth++
		case b == '}' || b == ']':
			depth--
		}
	}
	return depth > maxDepth
}

// anyAt reports whether test holds for some value at a dotted path, leaving out
// nulls. In an array, a number picks an element, and a name is sought in each.
func anyAt(node gjson.Result, path []byte, test func(gjson.Result) bool) (holds bool) {
	if node.Type != gjson.JSON {
		return false
	}
	step, _, _ := bytes.Cut(path, []byte("."))
	isObject, picks := node.IsObject(), isPosition(step)
	node.ForEach(func(name, member gjson.Result) bool {
		switch {
		case isObject:
			holds = anyUnder(name.Str, member, path, test)
		case picks:
			holds = anyUnder(strconv.Itoa(int(name.Num)), member, path, test)
		default:
			holds = anyAt(member, path, test)
		}
		return !holds
	})
	return holds
}

func anyUnder(name string, member gjson.Result, path []byte, test func(gjson.Result) bool) bool {
	switch {
	case len(path) < len(name) || string(path[:len(name)]) != name:
		return false
	case len(path) == len(name):
		return member.Type != gjson.Null && test(member)
	}
	return path[len(name)] == '.' && anyAt(member, path[len(name)+1:], test)
}

// anyElement tests the elements of an array, at any depth. Anything else, and an empty array, stands for itself.
func anyElement(node gjson.Result, test func(gjson.Result) bool) (holds bool) {
	if !node.IsArray() || strings.TrimSpace(node.Raw[1:]) == "]" {
		return test(node)
	}
	node.ForEach(func(_, element gjson.Result) bool {
		holds = element.Type != gjson.Null && anyElement(element, test)
		return !holds
	})
	return holds
}

func isPosition(step []byte) bool {
	for _, b := range step {
		if b-'0' > 9 {
			return false
		}
	}
	return len(step) > 0
}

// PicksElement reports whether a path has a step that may be a position in an array.
func PicksElement(path []byte) bool {
	for step := range bytes.SplitSeq(path, []byte(".")) {
		if isPosition(step) {
			return true
		}
	}
	return false
}

// SharedPaths lists the paths that two attributes both are or lie under, shortest first.
// It leaves out one in which either goes on to pick an element, since that needs the array whole.
func SharedPaths(a, b []byte) (paths [][]byte) {
	if len(a) == 0 || len(b) == 0 {
		return nil
	}
	dot := []byte(".")
	stepsA, stepsB := bytes.Split(a, dot), bytes.Split(b, dot)
	picks := func(steps [][]byte, i int) bool { return i < len(steps) && isPosition(steps[i]) }
	length := -len(dot)
	for i := 0; i < min(len(stepsA), len(stepsB), MaxDepth) && bytes.Equal(stepsA[i], stepsB[i]); i++ {
		length += len(dot) + len(stepsA[i])
		if !picks(stepsA, i+1) && !picks(stepsB, i+1) {
			paths = append(paths, a[:length])
		}
	}
	return paths
}
