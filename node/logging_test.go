package node_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"gridis/node"
)

func (r *running) logFromLua(level, message string) {
	r.t.Helper()
	r.expect("1", "EVAL", "redis.log(redis[ARGV[1]], ARGV[2]) return 1", 0, level, message)
}

func TestEachNodeHasItsOwnLoggerAndLevel(t *testing.T) {
	checkLeaks(t)
	a, b := start(t, node.Options{}), start(t, node.Options{})
	a.logFromLua("LOG_DEBUG", "a-before")
	a.expect("OK", "CONFIG", "SET", "loglevel", "warning")
	a.logFromLua("LOG_NOTICE", "a-after")
	b.logFromLua("LOG_NOTICE", "b-after")
	if !a.log.has("a-before") || a.log.has("-after") || !b.log.has("b-after") || b.log.has("a-before") {
		t.Errorf("one log is %q, and the other %q", a.log, b.log)
	}
}

func TestWithNoLoggerTheSettingsSayWhereMessagesGo(t *testing.T) {
	checkLeaks(t)
	path := filepath.Join(t.TempDir(), "log")
	r := start(t, node.Options{Settings: settings{"logfile": path, "log-format": "json"}})
	r.logFromLua("LOG_DEBUG", "dropped")
	r.logFromLua("LOG_NOTICE", "kept")
	text, err := os.ReadFile(path)
	if log := string(text); err != nil || !strings.HasPrefix(log, "{") || !strings.Contains(log, "kept") || strings.Contains(log, "dropped") {
		t.Errorf("the logfile has %q: %v", log, err)
	}
}
