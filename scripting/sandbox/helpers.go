package sandbox

import (
	lua "github.com/yuin/gopher-lua"

	"gridis/scripting/sandbox/bytecode"
	"gridis/scripting/sandbox/number"
)

// maxChain is how many tables an __index or __newindex may lead through.
const maxChain = 100

var helpers = bytecode.Helpers{
	NewTable:  newHelper(construct),
	SetItems:  newHelper(setItems),
	Store:     newHelper(store),
	SetGlobal: newHelper(func(s *State) int { s.refuse(readOnly); return 0 }),
	Concat:    newHelper(concat),
	Length:    newHelper(length),
	Modulo:    newHelper(arithmetic("__mod", number.Modulo)),
	Power:     newHelper(arithmetic("__pow", number.Power)),
	ForBounds: newHelper(forBounds),
	Made:      newHelper(made),
}

// helperMark, as its environment, marks a function that does an operator's work. It is no level in an error.
var helperMark = NewTable(0, 0)

func newHelper(f Func) *lua.LFunction {
	helper := NewFunction(f)
	helper.Env = helperMark
	return helper
}

func construct(s *State) int {
	shape := s.Arg(1).(bytecode.Shape)
	t := s.NewTable(shape.Items, shape.Fields)
	if shape.Items > 0 {
		t.RawSetInt(shape.Items, lua.LNil)
	}
	return s.Return(t)
}

func setItems(s *State) int {
	t, first, count := s.Table(1), s.Int(2), s.NArgs()-2
	s.Charge(count * valueBytes)
	sparse := traitsOf(t).sparse
	if _, room := arrayOf(t); first+count-1 > room {
		rebuild(t, first+count-1, fieldsOf(t))
	}
	for i := range count {
		t.RawSetInt(first+i, s.Arg(3+i))
		if sparse {
			t.RawSetH(lua.LNumber(first+i), lua.LNil)
		}
	}
	if sparse {
		s.SetInt(t, first+count, GetInt(t, first+count))
	}
	return 0
}

func made(s *State) int {
	switch v := s.Arg(1).(type) {
	case *lua.LFunction:
		s.Charge(closureBytes + len(v.Upvalues)*upvalueBytes)
	case *lua.LTable:
		items, _ := arrayOf(v)
		s.Charge(tableSize(items, 1))
		rebuild(v, items, 1)
	}
	return 0
}

func store(s *State) int {
	object, key, value := s.Arg(1), s.Arg(2), s.Arg(3)
	for depth := range maxChain {
		handler := Metafield(object, "__newindex")
		t, isTable := object.(*lua.LTable)
		switch {
		case isTable && (handler == lua.LNil || Get(t, key) != lua.LNil || traitsOf(t).frozen):
			s.Set(t, key, value)
			return 0
		case handler == lua.LNil && depth == 0:
			s.refuse(attempt("index", object, s.operandName(0)))
		case handler == lua.LNil:
			s.refuse(attempt("index", object, ""))
		}
		s.checkKey(key)
		if handler.Type() == lua.LTFunction {
			s.Invoke(handler, object, key, value)
			return 0
		}
		object = handler
	}
	s.refuse("loop in settable")
	return 0
}

// Index is object[key], with metamethods.
func (s *State) Index(object, key lua.LValue) lua.LValue {
	for range maxChain {
		t, isTable := object.(*lua.LTable)
		if isTable {
			if v := Get(t, key); v != lua.LNil {
				return v
			}
		}
		switch handler := Metafield(object, "__index"); {
		case handler == lua.LNil && isTable:
			return lua.LNil
		case handler == lua.LNil:
			s.refuse(attempt("index", object, ""))
		case handler.Type() == lua.LTFunction:
			return s.Invoke(handler, object, key)
		default:
			object = handler
		}
	}
	s.refuse("loop in gettable")
	return nil
}

func indexSparse(s *State) int { return s.Return(s.Index(s.Arg(1), s.Arg(2))) }

func forBounds(s *State) int {
	for i, what := range [...]string{"initial value", "limit", "step"} {
		if v := s.Arg(i + 1); v.Type() != lua.LTNumber {
			n, ok := ToNumber(v)
			if !ok {
				s.refuse("'for' " + what + " must be a number")
			}
			s.thread.vm.Replace(i+1, lua.LNumber(n))
		}
	}
	return 3
}
