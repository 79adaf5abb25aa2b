package scripting

import (
	"math"
	"strconv"

	lua "github.com/yuin/gopher-lua"

	"gridis/resp"
	"gridis/scripting/document"
	"gridis/scripting/sandbox"
	"gridis/store"
)

// The methods of entry run ordinary commands, so permissions, policies and tracking all apply to them.

func (m *machine) entryLibrary() *lua.LTable {
	method := func(name string, f func(*sandbox.State) lua.LValue) sandbox.Func {
		return func(s *sandbox.State) int {
			m.turnToEntry(s, name)
			s.Push(f(s))
			return 1
		}
	}
	methods := map[string]sandbox.Func{}
	for name, f := range map[string]func(*sandbox.State) lua.LValue{
		"exists": m.exists, "delete": m.delete, "ttl": m.ttl, "expire": m.expire,
		"get": m.get, "set": m.set, "remove": m.remove, "value": m.value, "setvalue": m.setValue,
		"getjson": m.getJSON, "setjson": m.setJSON, "append": m.appendJSON,
	} {
		methods[name] = method(name, f)
	}
	entry, ofOthers := sandbox.Library(methods), sandbox.Library(nil)
	ofOthers.RawSetString("__index", entry)
	entry.Metatable = sandbox.Library(map[string]sandbox.Func{"__call": func(s *sandbox.State) int {
		other := record(s, "key", lua.LString(s.String(2)))
		s.SetMetatable(other, ofOthers)
		return s.Return(other)
	}})
	return sandbox.Freeze(entry)
}

// turnToEntry takes the key of the entry on which a method has been called: the global one, or one that entry(key) has made.
func (m *machine) turnToEntry(s *sandbox.State, method string) {
	self, isTable := s.Arg(1).(*lua.LTable)
	if !isTable {
		s.Errorf("call entry:%s() with a colon", method)
	}
	key, hasKey := self.RawGetString("key").(lua.LString)
	switch {
	case self == m.entry && hasKey:
		m.entryKey = m.Keys[0]
	case hasKey:
		m.entryKey = []byte(key)
	default:
		s.Errorf("entry:%s() needs a key: declare one, or use entry(key)", method)
	}
}

// peek shows work the entry. One beyond a confined processor's reach seems missing, and the command that follows is refused.
func (m *machine) peek(s *sandbox.State, contents bool, work func(*store.Entry)) {
	if m.rules.Confined && string(store.HashTag(m.entryKey)) != string(store.HashTag(m.rules.Key)) {
		return
	}
	if err := m.Invoker.Peek(m.entryKey, contents, work); err != nil {
		s.Stop(err)
	}
}

// onEntry runs a command on the entry's key, and throws its error. The reply must be a simple one.
func (m *machine) onEntry(s *sandbox.State, command string, args ...string) resp.Token {
	m.startCommand()
	m.addWord(s, command)
	m.words = append(m.words, m.entryKey)
	for _, arg := range args {
		m.addWord(s, arg)
	}
	t, _, _ := resp.NextToken(m.send(s))
	if t.Type == resp.TypeError {
		s.Throw(m.simpleValue(s, t))
	}
	return t
}

func (m *machine) entryKind(s *sandbox.State) store.Kind {
	m.peekedKind = store.None
	m.peek(s, false, m.noteKind)
	return m.peekedKind
}

// hasPaths reports whether the entry's attributes are JSON paths, and not the fields of a hash.
func (m *machine) hasPaths(s *sandbox.State) bool {
	kind := m.entryKind(s)
	return kind == store.String || kind == store.JSON
}

func (m *machine) exists(s *sandbox.State) lua.LValue { return lua.LBool(m.onEntry(s, "EXISTS").N > 0) }

func (m *machine) delete(s *sandbox.State) lua.LValue { return lua.LBool(m.onEntry(s, "DEL").N > 0) }

func (m *machine) ttl(s *sandbox.State) lua.LValue {
	if millis := m.onEntry(s, "PTTL").N; millis >= 0 {
		return lua.LNumber(millis)
	}
	return lua.LNil
}

func (m *machine) expire(s *sandbox.State) lua.LValue {
	millis := appendNumber(nil, lua.LNumber(math.Ceil(s.Number(2))))
	return lua.LBool(m.onEntry(s, "PEXPIRE", string(millis)).N > 0)
}

func (m *machine) value(s *sandbox.State) lua.LValue {
	if m.entryKind(s) == store.JSON {
		return textOrNil(s, m.onEntry(s, "JSON.GET"))
	}
	return textOrNil(s, m.onEntry(s, "GET"))
}

func (m *machine) setValue(s *sandbox.State) lua.LValue {
	if !m.hasPaths(s) {
		m.onEntry(s, "STRLEN") // fails on a collection, which SET would destroy
		m.onEntry(s, "SET", valueText(s, 2))
		return lua.LNil
	}
	m.jsonEntry(s).replace(valueText(s, 2))
	return lua.LNil
}

func (m *machine) get(s *sandbox.State) lua.LValue {
	attribute := s.String(2)
	if !m.hasPaths(s) {
		return textOrNil(s, m.onEntry(s, "HGET", attribute))
	}
	return attributeText(s, m.jsonEntry(s).get(attribute))
}

func (m *machine) set(s *sandbox.State) lua.LValue {
	attribute, text := s.String(2), valueText(s, 3)
	if !m.hasPaths(s) {
		m.onEntry(s, "HSET", attribute, text)
		return lua.LNil
	}
	if s.Arg(3).Type() == lua.LTString {
		text = document.Quote(text)
	}
	m.jsonEntry(s).set(attribute, text)
	return lua.LNil
}

func (m *machine) remove(s *sandbox.State) lua.LValue {
	attribute := s.String(2)
	if !m.hasPaths(s) {
		return lua.LBool(m.onEntry(s, "HDEL", attribute).N > 0)
	}
	return lua.LBool(m.jsonEntry(s).remove(attribute))
}

// valueText is argument i as it is stored.
func valueText(s *sandbox.State, i int) string {
	switch v := s.Arg(i).(type) {
	case lua.LString:
		return string(v)
	case lua.LBool:
		return strconv.FormatBool(bool(v))
	case lua.LNumber:
		if math.IsNaN(float64(v)) || math.IsInf(float64(v), 0) {
			s.ArgError(i, "the number is not finite")
		}
		var digits [32]byte
		return string(appendNumber(digits[:0], v))
	}
	s.TypeError(i, "string, number or boolean")
	return ""
}

func textOrNil(s *sandbox.State, t resp.Token) lua.LValue {
	if t.IsNull() {
		return lua.LNil
	}
	return s.NewString(t.Text)
}

func check(s *sandbox.State, err error) {
	if err != nil {
		s.Errorf("%v", err)
	}
}
