package stdlib

import (
	"strings"

	lua "github.com/yuin/gopher-lua"

	"gridis/scripting/sandbox"
)

func loadstring(s *sandbox.State) int {
	source := s.String(1)
	return compile(s, s.OptString(2, source), source)
}

func load(s *sandbox.State) int {
	name, reader, source := s.OptString(2, "=(load)"), s.Function(1), s.Buffer()
	for s.Limits().CheckSource(source.Len()) == nil {
		results, thrown, ok := s.Try(reader)
		if !ok {
			return s.Return(lua.LNil, thrown)
		}
		if len(results) == 0 || results[0] == lua.LNil || results[0] == lua.LString("") {
			break
		}
		piece, ok := sandbox.ToString(results[0])
		if !ok {
			return s.Return(lua.LNil, lua.LString(s.Where(1)+"reader function must return a string"))
		}
		source.Add(piece)
	}
	return compile(s, name, source.String())
}

func compile(s *sandbox.State, name, source string) int {
	const runtimeRoom, syntaxRoom = 59, 79
	chunk := chunkName(name, runtimeRoom)
	f, err := s.LoadString(chunk, source)
	if err != nil {
		return s.Return(lua.LNil, s.Substring(chunkName(name, syntaxRoom)+strings.TrimPrefix(err.Error(), chunk)))
	}
	return s.Return(f)
}

// chunkName returns what errors call a chunk, cut to fit the room that Lua has for it.
func chunkName(name string, room int) string {
	name = untilZero(name)
	if strings.HasPrefix(name, "=") || strings.HasPrefix(name, "@") {
		return strings.Clone(name[1:min(len(name), 1+room)])
	}
	shown := name[:min(len(name), room-len(` [string "..."] `))]
	if end := strings.IndexAny(shown, "\r\n"); end >= 0 {
		shown = shown[:end]
	}
	if len(shown) < len(name) {
		shown += "..."
	}
	return `[string "` + shown + `"]`
}

// dump gives only the signature of a binary chunk. Redis loads no such chunk either.
func dump(s *sandbox.State) int {
	if s.Function(1).IsG {
		s.Errorf("unable to dump given function")
	}
	return s.Return(lua.LString("\x1bLuaQ"))
}
