package scripting

import (
	"context"
	"log/slog"
	"strconv"
	"strings"

	lua "github.com/yuin/gopher-lua"

	"gridis/resp"
	"gridis/scripting/sandbox"
)

var logLevels = [...]struct {
	name  string
	level slog.Level
}{
	{"LOG_DEBUG", slog.LevelDebug}, {"LOG_VERBOSE", slog.LevelDebug}, {"LOG_NOTICE", slog.LevelInfo}, {"LOG_WARNING", slog.LevelWarn},
}

const replicateAll = 3

func (m *machine) redisLibrary() *lua.LTable {
	functions := map[string]sandbox.Func{
		"setresp":       m.setProtocol,
		"acl_check_cmd": m.checkPermission,
		"error_reply":   errorReply,
		"status_reply":  statusReply,
		"sha1hex":       sha1Hex,
		"set_repl":      setReplication,
	}
	if m.kind != functionKind {
		// Effects are always what is replicated, and there is no debugger.
		functions["replicate_commands"] = func(s *sandbox.State) int { return s.Return(lua.LTrue) }
		functions["breakpoint"] = func(s *sandbox.State) int { return s.Return(lua.LFalse) }
		functions["debug"] = func(*sandbox.State) int { return 0 }
	}
	redis := m.redisTable(functions)
	redis.RawSetString("call", redisCall)
	redis.RawSetString("pcall", redisProtectedCall)
	for value, name := range []string{"REPL_NONE", "REPL_AOF", "REPL_REPLICA", replicateAll: "REPL_ALL"} {
		redis.RawSetString(name, lua.LNumber(value))
	}
	redis.RawSetString("REPL_SLAVE", redis.RawGetString("REPL_REPLICA"))
	return redis
}

// redisTable adds to the functions what even a library that is loading may use.
func (m *machine) redisTable(functions map[string]sandbox.Func) *lua.LTable {
	functions["log"] = m.log
	redis := sandbox.Library(functions)
	for value, level := range logLevels {
		redis.RawSetString(level.name, lua.LNumber(value))
	}
	version := 0
	for part := range strings.SplitSeq(m.runtime.options.RedisVersion, ".") {
		n, _ := strconv.Atoi(part)
		version = version<<8 | n
	}
	redis.RawSetString("REDIS_VERSION", lua.LString(m.runtime.options.RedisVersion))
	redis.RawSetString("REDIS_VERSION_NUM", lua.LNumber(version))
	return redis
}

func (m *machine) log(s *sandbox.State) int {
	const maxBytes = 1024
	level, isNumber := sandbox.ToNumber(s.Arg(1))
	switch {
	case s.NArgs() < 2:
		raise(s, "redis.log() requires two arguments or more.")
	case !isNumber:
		raise(s, "First argument must be a number (log level).")
	case !(-1 < level && level < float64(len(logLevels))):
		raise(s, "Invalid log level.")
	}
	var line []byte
	for i := 2; i <= s.NArgs() && len(line) < maxBytes; i++ {
		if text, isText := sandbox.ToString(s.Arg(i)); isText {
			line = append(append(line, text[:min(len(text), maxBytes-len(line))]...), ' ')
		}
	}
	if log, level := m.runtime.options.Log, logLevels[int(level)].level; log.Enabled(context.Background(), level) {
		if m.kind == scriptKind { // no other kind of run can start again
			if err := m.Invoker.BeforeIrreversible(); err != nil {
				s.Stop(err)
			}
		}
		log.Log(context.Background(), level, "a script says", "text", strings.TrimSuffix(string(line), " "))
	}
	s.Step(100)
	return 0
}

func (m *machine) setProtocol(s *sandbox.State) int {
	if s.NArgs() != 1 {
		raise(s, "redis.setresp() requires one argument.")
	}
	version, _ := sandbox.ToNumber(s.Arg(1))
	if !(2 <= version && version < 4) {
		raise(s, "RESP version must be 2 or 3.")
	}
	m.reply.Protocol = resp.Protocol(version)
	return 0
}

func (m *machine) checkPermission(s *sandbox.State) int {
	if problem := m.wordsFromArgs(s); problem != "" {
		raise(s, problem)
	}
	known, permitted := m.Invoker.Permits(m.words)
	if !known {
		raise(s, "Invalid command passed to redis.acl_check_cmd()")
	}
	return s.Return(lua.LBool(permitted))
}

const badReplyArgument = "ERR wrong number or type of arguments"

func errorReply(s *sandbox.State) int {
	text, isText := s.Arg(1).(lua.LString)
	if !isText || s.NArgs() != 1 {
		text = badReplyArgument
	}
	return s.Return(errorTable(s, strings.TrimPrefix(string(text), "-")))
}

func statusReply(s *sandbox.State) int {
	if s.Arg(1).Type() != lua.LTString || s.NArgs() != 1 {
		return s.Return(errorTable(s, badReplyArgument))
	}
	return s.Return(record(s, "ok", s.Arg(1)))
}

func sha1Hex(s *sandbox.State) int {
	if s.NArgs() != 1 {
		raise(s, "wrong number of arguments")
	}
	text, _ := sandbox.ToString(s.Arg(1))
	s.Step(len(text) / 8)
	return s.Return(s.NewString([]byte(digestOf([]byte(text)))))
}

// setReplication only checks its argument: every change is logged and replicated.
func setReplication(s *sandbox.State) int {
	if s.NArgs() != 1 {
		raise(s, "redis.set_repl() requires one argument.")
	}
	if flags, _ := sandbox.ToNumber(s.Arg(1)); !(-1 < flags && flags < replicateAll+1) {
		raise(s, "Invalid replication flags. Use REPL_AOF, REPL_REPLICA, REPL_ALL or REPL_NONE.")
	}
	return 0
}
