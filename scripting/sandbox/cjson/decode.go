package cjson

import (
	"strings"

	lua "github.com/yuin/gopher-lua"

	"gridis/scripting/sandbox"
)

// ArrayMetatable has only the ArrayMark.
var ArrayMetatable = func() *lua.LTable {
	t := sandbox.NewTable(0, 1)
	t.RawSetString(ArrayMark, lua.LTrue)
	return sandbox.Freeze(t)
}()

type decoder struct {
	*settings
	state *sandbox.State
	text  string
	at    int
	token token
}

func decode(s *sandbox.State, c *settings) int {
	exactlyOne(s)
	text, _, cut := strings.Cut(s.String(1), "\x00")
	if cut && len(text) < 2 && len(s.String(1)) >= 2 {
		s.Errorf("JSON parser does not support UTF-16 or UTF-32")
	}
	d := decoder{settings: c, state: s, text: text}
	d.next()
	v := d.value(0)
	d.next()
	d.expect(end, "the end")
	return s.Return(v)
}

func (d *decoder) expect(kind, what string) {
	if d.token.kind != kind {
		d.reject(what)
	}
}

func (d *decoder) reject(expected string) {
	d.state.Errorf("Expected %s but found %s at character %d", expected, d.token.kind, d.token.at+1)
}

// value reads the value that starts with the current token, and stays on its last one.
func (d *decoder) value(depth int) lua.LValue {
	switch {
	case d.token.value != nil:
		return d.token.value
	case d.token.kind == objectBegin:
		return d.object(depth + 1)
	}
	d.expect(arrayBegin, "value")
	return d.array(depth + 1)
}

func (d *decoder) descend(depth int) *lua.LTable {
	if depth > min(d.decodeDepth, deepest) {
		d.state.Errorf("Found too many nested data structures (%d) at character %d", depth, d.at)
	}
	d.next()
	return d.state.NewTable(0, 0)
}

// more steps over a comma, or reports that the closing token has come instead.
func (d *decoder) more(closing, expected string) bool {
	d.next()
	if d.token.kind == closing {
		return false
	}
	d.expect(comma, expected)
	d.next()
	return true
}

func (d *decoder) object(depth int) lua.LValue {
	t := d.descend(depth)
	for more := d.token.kind != objectEnd; more; more = d.more(objectEnd, "comma or object end") {
		d.expect(stringToken, "object key string")
		key := d.token.value
		d.next()
		d.expect(colon, "colon")
		d.next()
		d.state.Set(t, key, d.value(depth))
	}
	return t
}

func (d *decoder) array(depth int) lua.LValue {
	t := d.descend(depth)
	for i, more := 1, d.token.kind != arrayEnd; more; i, more = i+1, d.more(arrayEnd, "comma or array end") {
		d.state.SetInt(t, i, d.value(depth))
	}
	if d.markArrays == on {
		d.state.SetMetatable(t, ArrayMetatable)
	}
	return t
}
