package stdlib

import (
	lua "github.com/yuin/gopher-lua"

	"gridis/scripting/sandbox"
)

var tableFunctions = functions{
	"concat": concat, "insert": insert, "remove": remove, "sort": sortTable,
	"foreach": foreach, "foreachi": foreachi, "maxn": maxn,
	"getn": func(s *sandbox.State) int { return s.Return(sandbox.Integer(sandbox.Len(s.Table(1)))) },
	"setn": func(s *sandbox.State) int { s.Table(1); s.Errorf("'setn' is obsolete"); return 0 },
}

func concat(s *sandbox.State) int {
	separator, t, result := s.OptString(2, ""), s.Table(1), s.Buffer()
	for i, last := optInt32(s, 3, 1), optInt32(s, 4, sandbox.Len(t)); i <= last; i++ {
		s.Step(1)
		item := sandbox.GetInt(t, i)
		text, ok := sandbox.ToString(item)
		if !ok {
			s.Errorf("invalid value (%s) at index %d in table for 'concat'", item.Type(), i)
		}
		result.Add(text)
		if i < last {
			result.Add(separator)
		}
	}
	return s.Return(result.Value())
}

func insert(s *sandbox.State) int {
	t := s.Table(1)
	end := sandbox.Len(t) + 1
	at := end
	if s.NArgs() == 3 {
		at = int32Arg(s, 2)
	} else if s.NArgs() != 2 {
		s.Errorf("wrong number of arguments to 'insert'")
	}
	for i := end; i > at; i-- {
		s.Step(1)
		s.SetInt(t, i, sandbox.GetInt(t, i-1))
	}
	s.SetInt(t, at, s.Arg(s.NArgs()))
	return 0
}

func remove(s *sandbox.State) int {
	t := s.Table(1)
	last := sandbox.Len(t)
	at := optInt32(s, 2, last)
	if at < 1 || at > last {
		return 0
	}
	s.Push(t.RawGetInt(at))
	s.SetInt(t, at, lua.LNil) // refused if t is read-only
	s.Step(last - at)
	for i := at; i < last; i++ {
		t.RawSetInt(i, t.RawGetInt(i+1))
	}
	t.RawSetInt(last, lua.LNil)
	return 1
}

func maxn(s *sandbox.State) int {
	t, largest := s.Table(1), lua.LNumber(0)
	for key := range sandbox.Pairs(t) {
		s.Step(1)
		if n, ok := key.(lua.LNumber); ok {
			largest = max(largest, n)
		}
	}
	return s.Return(largest)
}

func foreach(s *sandbox.State) int {
	t, visit := s.Table(1), s.Function(2)
	for key, value := range sandbox.Pairs(t) {
		if result := s.Invoke(visit, key, value); result != lua.LNil {
			return s.Return(result)
		}
	}
	return 0
}

func foreachi(s *sandbox.State) int {
	t, visit := s.Table(1), s.Function(2)
	for i := range sandbox.Len(t) {
		if result := s.Invoke(visit, sandbox.Integer(i+1), t.RawGetInt(i+1)); result != lua.LNil {
			return s.Return(result)
		}
	}
	return 0
}
