package document

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"gridis/query/jsonpath"
	"gridis/resp"
	"gridis/store/json"
)

// Spot is where a dotted path leads in a value of the JSON type, in the terms of that type's commands.
type Spot struct {
	// Kind and Len are of the last value on the way that exists.
	Kind json.Kind
	Len  int

	reached []byte   // that value's JSONPath
	missing []string // the parts that come after it
}

// Find follows a path as Object does, from a root that may be Missing.
func Find(v json.Value, path string) (Spot, error) {
	if err := checkPath(path); err != nil {
		return Spot{}, err
	}
	spot := Spot{reached: []byte("$"), missing: strings.Split(path, ".")}
	for len(spot.missing) > 0 {
		next, parts := spot.step(v)
		if parts == 0 {
			break
		}
		v, spot.missing = next, spot.missing[parts:]
	}
	if slices.Contains(spot.missing, "") {
		return Spot{}, errEmptyPart
	}
	spot.Kind, spot.Len = v.Kind(), v.Len()
	return spot, nil
}

// step goes to the item that the first few missing parts name, and returns how many those are, or 0 if there is none.
func (s *Spot) step(container json.Value) (item json.Value, parts int) {
	if index, isIndex := resp.ParseInt([]byte(s.missing[0])); container.Kind() == json.Array && isIndex && 0 <= index && index < int64(container.Len()) {
		_, item = container.Item(int(index))
		s.reached = fmt.Appendf(s.reached, "[%d]", index)
		return item, 1
	}
	for parts = len(s.missing); parts > 0; parts-- {
		name := []byte(strings.Join(s.missing[:parts], "."))
		if _, item = container.Member(name); item.Kind() != json.Missing && len(name) > 0 {
			s.reached = jsonpath.AppendName(s.reached, name)
			break
		}
	}
	return item, parts
}

// Exists reports whether there is a value at the spot.
func (s *Spot) Exists() bool { return len(s.missing) == 0 }

// Path is a JSONPath for the spot. If there is no value there, it finds nothing.
func (s *Spot) Path() string {
	if s.Exists() {
		return string(s.reached)
	}
	return string(jsonpath.AppendName(slices.Clip(s.reached), []byte(s.missing[0])))
}

// Write returns the command that puts a value at the spot, with the objects that lead to it, and its arguments after the key.
func (s *Spot) Write(value string) (command string, args []string, err error) {
	switch {
	case s.Exists() || s.Kind == json.Missing || s.Kind == json.Null:
		return "JSON.SET", []string{string(s.reached), nested(s.missing, value)}, nil
	case s.Kind == json.Object:
		return "JSON.SET", []string{s.Path(), nested(s.missing[1:], value)}, nil
	case s.Kind != json.Array:
		return "", nil, errors.New("the path leads through a value that is not an object")
	case s.missing[0] != strconv.Itoa(s.Len):
		return "", nil, errNoIndex(s.missing[0])
	}
	return "JSON.ARRAPPEND", []string{string(s.reached), nested(s.missing[1:], value)}, nil
}

func nested(names []string, value string) string {
	var opening strings.Builder
	for _, name := range names {
		opening.WriteString("{" + Quote(name) + ":")
	}
	return opening.String() + value + strings.Repeat("}", len(names))
}
