// Package document is JSON as processors see it: by dotted path, in a string or in a document, and as Lua values.
//
// Each part of a path is a member's name or an array's index, and has no other syntax. A name may have dots of its own.
package document

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"gridis/resp"
)

const maxParts = 32

// Object is the text of a JSON object. An edit leaves the rest of that as it is.
type Object string

// Parse reports whether text is one.
func Parse(text []byte) (Object, bool) {
	// Unlike gjson's check, this one has a limit on depth.
	if !json.Valid(text) || bytes.TrimSpace(text)[0] != '{' {
		return "", false
	}
	return Object(text), true
}

// Quote returns text as a JSON string, keeping every byte of it.
func Quote(text string) string {
	quoted := append(make([]byte, 0, len(text)+2), '"')
	for _, b := range []byte(text) {
		switch {
		case b == '"' || b == '\\':
			quoted = append(quoted, '\\', b)
		case b < ' ':
			quoted = fmt.Appendf(quoted, `\u%04x`, b)
		default:
			quoted = append(quoted, b)
		}
	}
	return string(append(quoted, '"'))
}

// Get returns the JSON of a value, or "" if there is none.
func (o Object) Get(path string) (string, error) {
	place, err := o.locate(path)
	return place.value.Raw, err
}

// Set writes a value, given as JSON, and makes the objects that lead to it.
func (o Object) Set(path, value string) (Object, error) {
	place, err := o.locate(path)
	if err == nil {
		err = place.obstacle
	}
	if err != nil {
		return o, err
	}
	changed, err := sjson.SetRaw(string(o), place.path, value)
	return Object(changed), err
}

// Remove takes out a member, or an element of an array.
func (o Object) Remove(path string) (_ Object, found bool, err error) {
	place, err := o.locate(path)
	if !place.value.Exists() {
		return o, false, err
	}
	changed, err := sjson.Delete(string(o), place.path)
	return Object(changed), true, err
}

type place struct {
	value    gjson.Result
	path     string // in sjson's syntax
	obstacle error  // why nothing can be written there
}

var errEmptyPart = errors.New("a part of the path is empty")

func errNoIndex(part string) error {
	return fmt.Errorf("'%.64s' is not an index in the array, or just past its end", part)
}

func checkPath(path string) error {
	if strings.Count(path, ".") >= maxParts {
		return fmt.Errorf("a path has at most %d parts", maxParts)
	}
	if !utf8.ValidString(path) {
		return errors.New("the path is not UTF-8")
	}
	return nil
}

func (o Object) locate(path string) (place, error) {
	if err := checkPath(path); err != nil {
		return place{}, err
	}
	value := gjson.Parse(string(o))
	var parts []string
	for more := true; more; {
		part, repeated := firstPart(value, path)
		path, more = strings.CutPrefix(path[len(part):], ".")
		escaped := gjson.Escape(part)
		switch {
		case repeated:
			// We would use the first, queries use both, and most readers of JSON use the last.
			return place{}, fmt.Errorf("the name '%.64s' comes twice in one object", part)
		case part == "":
			return place{}, errEmptyPart
		case value.IsArray():
			// sjson would fill a gap of any size with nulls.
			if index, isIndex := resp.ParseInt([]byte(part)); !isIndex || index < 0 || index > value.Get("#").Int() {
				return place{obstacle: errNoIndex(part)}, nil
			}
			parts = append(parts, part)
		case value.IsObject() || value.Type == gjson.Null:
			parts = append(parts, ":"+escaped) // a name, even if it is all digits
		default:
			return place{obstacle: fmt.Errorf("the path leads through %.64s, which is not an object", value.Raw)}, nil
		}
		value = value.Get(escaped)
	}
	return place{value: value, path: strings.Join(parts, ".")}, nil
}

// firstPart is the longest of value's names that path starts with, or else path up to its first dot.
func firstPart(value gjson.Result, path string) (part string, repeated bool) {
	part, _, _ = strings.Cut(path, ".")
	if !value.IsObject() {
		return part, false
	}
	times := 0
	value.ForEach(func(name, _ gjson.Result) bool {
		switch rest, starts := strings.CutPrefix(path, name.Str); {
		case name.Str == part:
			times++
		case starts && len(name.Str) > len(part) && (rest == "" || rest[0] == '.'):
			part, times = name.Str, 1
		}
		return true
	})
	return part, times > 1
}
