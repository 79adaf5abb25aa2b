package scripting

import (
	"slices"

	lua "github.com/yuin/gopher-lua"

	"gridis/resp"
	"gridis/scripting/sandbox"
)

// This file is how Lua runs a command: values become words, and the reply becomes a value.

// stepsPerCommand is about how many Lua instructions take as long as a brief command.
const stepsPerCommand = 20

// redisCall throws an error reply, and redisProtectedCall returns it. All machines share them.
var (
	redisCall = sandbox.NewFunction(func(s *sandbox.State) int {
		value, failed := s.Hook().(*machine).callWithArgs(s)
		if failed {
			s.Throw(value)
		}
		s.Push(value)
		return 1
	})
	redisProtectedCall = sandbox.NewFunction(func(s *sandbox.State) int {
		value, _ := s.Hook().(*machine).callWithArgs(s)
		s.Push(value)
		return 1
	})
)

func (m *machine) callWithArgs(s *sandbox.State) (value lua.LValue, failed bool) {
	if problem := m.wordsFromArgs(s); problem != "" {
		return errorTable(s, "ERR "+problem), true
	}
	reply := m.send(s)
	value, _ = m.readValue(s, reply)
	return value, resp.Type(reply[0]) == resp.TypeError
}

func (m *machine) wordsFromArgs(s *sandbox.State) (problem string) {
	count := s.NArgs()
	if count == 0 {
		return "Please specify at least one argument for this redis lib call"
	}
	m.startCommand()
	for i := 1; i <= count; i++ {
		switch arg := s.Arg(i).(type) {
		case lua.LString:
			m.addWord(s, string(arg))
		case lua.LNumber:
			m.addNumber(arg)
		default:
			return "Lua redis lib command arguments must be strings or integers"
		}
	}
	return ""
}

func (m *machine) startCommand() { m.words, m.text = m.words[:0], m.text[:0] }

func (m *machine) addWord(s *sandbox.State, word string) {
	if len(word) > cap(m.text)-len(m.text) {
		m.growText(s, len(word))
	}
	start, end := len(m.text), len(m.text)+len(word)
	m.text = m.text[:end]
	m.words = append(m.words, m.text[start:end:end])
	copy(m.text[start:], word)
}

// growText leaves the old buffer to the earlier words.
func (m *machine) growText(s *sandbox.State, bytes int) {
	s.Charge(bytes)
	m.text = make([]byte, 0, max(bytes, min(2*cap(m.text)+256, 32<<10)))
}

func (m *machine) addNumber(n lua.LNumber) {
	start := len(m.text)
	m.text = appendNumber(m.text, n)
	m.words = append(m.words, slices.Clip(m.text[start:]))
}

// appendNumber loses no digit, unlike tostring.
func appendNumber(dst []byte, n lua.LNumber) []byte {
	if n == 0 { // or minus zero
		return append(dst, '0')
	}
	return resp.AppendFloat(dst, float64(n))
}

// send runs the command that has been put together. The reply is good until the next.
func (m *machine) send(s *sandbox.State) []byte {
	m.reply.Truncate(0)
	wrote, err := m.Invoker.Run(m.words, &m.rules, &m.reply)
	if err == nil {
		err = m.checkCommand(wrote)
	}
	if err != nil {
		s.Stop(err)
	}
	s.Step(stepsPerCommand)
	return m.reply.Bytes()
}

// readValue converts the first reply in the input, which the server itself has written.
func (m *machine) readValue(s *sandbox.State, input []byte) (_ lua.LValue, rest []byte) {
	t, rest, err := resp.NextToken(input)
	if err != nil {
		s.Stop(err)
	}
	switch {
	case t.Type == resp.TypeNull:
		return lua.LNil, rest
	case t.IsNull():
		return lua.LFalse, rest
	case t.Type == resp.TypeArray || t.Type == resp.TypePush:
		return m.readArray(s, int(t.N), rest)
	case t.Type == resp.TypeMap || t.Type == resp.TypeSet:
		return m.readPairs(s, t, rest)
	}
	return m.simpleValue(s, t), rest
}

func (m *machine) simpleValue(s *sandbox.State, t resp.Token) lua.LValue {
	switch t.Type {
	case resp.TypeInteger:
		return sandbox.Integer(int(t.N))
	case resp.TypeBool:
		return lua.LBool(string(t.Text) == "t")
	case resp.TypeStatus:
		if string(t.Text) == "OK" {
			return m.statuses.ok(s)
		}
		return record(s, "ok", s.NewString(t.Text))
	case resp.TypeError:
		failure := errorTable(s, string(t.Text))
		failure.RawSetString(countedField, lua.LTrue)
		return failure
	case resp.TypeDouble:
		n, _ := sandbox.ToNumber(lua.LString(t.Text))
		return record(s, "double", lua.LNumber(n))
	case resp.TypeBigNumber:
		return record(s, "big_number", s.NewString(t.Text))
	case resp.TypeVerbatim:
		verbatim := record(s, "string", s.NewString(t.Text[len("txt:"):]))
		verbatim.RawSetString("format", s.NewString(t.Text[:len("txt")]))
		return record(s, "verbatim_string", verbatim)
	}
	return s.NewString(t.Text)
}

func (m *machine) readArray(s *sandbox.State, length int, input []byte) (_ lua.LValue, rest []byte) {
	array, whole := s.NewTable(length, 0), true
	for i := 1; i <= length; i++ {
		var item lua.LValue
		item, input = m.readValue(s, input)
		whole = whole && item != lua.LNil
		if whole {
			array.RawSetInt(i, item)
		} else {
			s.Set(array, lua.LNumber(i), item)
		}
		s.Step(1)
	}
	return array, input
}

// readPairs reads a map, or a set, whose members become keys.
func (m *machine) readPairs(s *sandbox.State, t resp.Token, input []byte) (_ lua.LValue, rest []byte) {
	pairs := s.NewTable(0, 0)
	for range t.N {
		var key lua.LValue
		var value lua.LValue = lua.LTrue
		key, input = m.readValue(s, input)
		if t.Type == resp.TypeMap {
			value, input = m.readValue(s, input)
		}
		s.Set(pairs, key, value)
		s.Step(1)
	}
	if t.Type == resp.TypeMap {
		return record(s, "map", pairs), input
	}
	return record(s, "set", pairs), input
}

// record returns a table of one field.
func record(s *sandbox.State, name string, value lua.LValue) *lua.LTable {
	t := s.NewTable(0, 1)
	t.RawSetString(name, value)
	return t
}
