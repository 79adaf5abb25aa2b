package scripting

import (
	"strings"

	"github.com/tidwall/gjson"
	lua "github.com/yuin/gopher-lua"

	"gridis/scripting/document"
	"gridis/scripting/sandbox"
	"gridis/store"
	"gridis/store/json"
)

// A jsonEntry is an entry that holds JSON, in either form. Paths are dotted, and values are JSON text. Errors are thrown.
type jsonEntry interface {
	// whole and get give "" for a value that is missing.
	whole() string
	get(path string) string
	replace(value string)
	set(path, value string)
	remove(path string) (found bool)
	// extend adds to the array at a path and returns its length, or reports false if there is no array.
	extend(path string, values []string) (length int, isArray bool)
}

// jsonEntry takes any entry but a string for a document, which a missing one will become.
func (m *machine) jsonEntry(s *sandbox.State) jsonEntry {
	if m.entryKind(s) == store.String {
		return stringEntry{m, s}
	}
	return documentEntry{m, s}
}

func (m *machine) getJSON(s *sandbox.State) lua.LValue {
	var text string
	if e := m.jsonEntry(s); s.NArgs() < 2 {
		text = e.whole()
	} else {
		text = e.get(s.String(2))
	}
	if text == "" {
		return lua.LNil
	}
	return document.Decode(s, text)
}

func (m *machine) setJSON(s *sandbox.State) lua.LValue {
	if e := m.jsonEntry(s); s.NArgs() < 3 {
		e.replace(document.Encode(s, s.Table(2)))
	} else {
		e.set(s.String(2), document.Encode(s, s.Arg(3)))
	}
	return lua.LNil
}

func (m *machine) appendJSON(s *sandbox.State) lua.LValue {
	e, path := m.jsonEntry(s), s.String(2)
	var values []string
	for i := 3; i <= s.NArgs(); i++ {
		values = append(values, document.Encode(s, s.Arg(i)))
	}
	if length, isArray := e.extend(path, values); isArray {
		return lua.LNumber(length)
	}
	if old := e.get(path); old != "" && old != "null" {
		s.Errorf("the value at '%.64s' is not an array", path)
	}
	e.set(path, "["+strings.Join(values, ",")+"]")
	return lua.LNumber(len(values))
}

// attributeText is a value as entry:get gives it.
func attributeText(s *sandbox.State, value string) lua.LValue {
	switch node := gjson.Parse(value); node.Type {
	case gjson.Null:
		return lua.LNil
	case gjson.String:
		return s.Substring(node.Str)
	}
	return s.Substring(value)
}

// stringEntry is a string that holds a JSON object.
type stringEntry struct {
	m *machine
	s *sandbox.State
}

func (e stringEntry) object() document.Object {
	text := e.m.onEntry(e.s, "GET").Text
	e.s.Charge(len(text))
	e.s.Step(len(text) / 4)
	object, isObject := document.Parse(text)
	if !isObject {
		e.s.Errorf("the entry is a string but not a JSON object: use entry:value() and entry:setvalue()")
	}
	return object
}

func (e stringEntry) whole() string { return string(e.object()) }

func (e stringEntry) get(path string) string {
	value, err := e.object().Get(path)
	check(e.s, err)
	return value
}

func (e stringEntry) replace(value string) { e.m.onEntry(e.s, "SET", value, "KEEPTTL") }

func (e stringEntry) set(path, value string) {
	changed, err := e.object().Set(path, value)
	check(e.s, err)
	e.replace(string(changed))
}

func (e stringEntry) remove(path string) bool {
	changed, found, err := e.object().Remove(path)
	check(e.s, err)
	if found {
		e.replace(string(changed))
	}
	return found
}

func (e stringEntry) extend(path string, values []string) (length int, isArray bool) {
	array := e.get(path)
	if !strings.HasPrefix(array, "[") {
		return 0, false
	}
	length = int(gjson.Get(array, "#").Int())
	if len(values) > 0 {
		separator := ","[:min(length, 1)]
		e.set(path, array[:len(array)-1]+separator+strings.Join(values, ",")+"]")
	}
	return length + len(values), true
}

// documentEntry is a value of the JSON type, or none.
type documentEntry struct {
	m *machine
	s *sandbox.State
}

// find only looks. The command that follows checks the caller's rights, and the entry's type.
func (e documentEntry) find(path string) document.Spot {
	e.s.Step(len(path))
	spot, err := document.Find(json.Value{}, path)
	e.m.peek(e.s, true, func(entry *store.Entry) {
		if d := (json.Document{Entry: *entry}); d.Kind() == store.JSON {
			spot, err = document.Find(d.Root(), path)
		}
	})
	check(e.s, err)
	return spot
}

func (e documentEntry) read(jsonPath string) string {
	list := e.m.onEntry(e.s, "JSON.GET", jsonPath).Text
	if len(list) == 0 {
		return ""
	}
	e.s.Charge(len(list))
	return string(list[1 : len(list)-1])
}

func (e documentEntry) whole() string { return e.read("$") }

func (e documentEntry) get(path string) string {
	spot := e.find(path)
	return e.read(spot.Path())
}

func (e documentEntry) replace(value string) { e.m.onEntry(e.s, "JSON.SET", "$", value) }

func (e documentEntry) set(path, value string) {
	spot := e.find(path)
	command, args, err := spot.Write(value)
	check(e.s, err)
	e.m.onEntry(e.s, command, args...)
}

func (e documentEntry) remove(path string) bool {
	spot := e.find(path)
	return e.m.onEntry(e.s, "JSON.DEL", spot.Path()).N > 0
}

func (e documentEntry) extend(path string, values []string) (length int, isArray bool) {
	spot := e.find(path)
	if !spot.Exists() || spot.Kind != json.Array {
		return 0, false
	}
	if len(values) == 0 {
		e.m.onEntry(e.s, "JSON.ARRLEN", spot.Path())
	} else {
		e.m.onEntry(e.s, "JSON.ARRAPPEND", append([]string{spot.Path()}, values...)...)
	}
	return spot.Len + len(values), true
}
