package sandbox_test

import (
	_ "embed"
	"encoding/json"
	"strings"
	"testing"

	"gridis/command/commandtest"
)

//go:embed testdata/replies.jsonl
var replies string

// TestRepliesThroughEVAL compares with what redis-cli prints for Redis. A bare "(error)" stands for any error.
func TestRepliesThroughEVAL(t *testing.T) {
	start := commandtest.Start
	if *withRedis {
		start = commandtest.StartRedis
	}
	conn := start(t).Connect()
	for line := range strings.Lines(replies) {
		var c struct{ Script, Reply string }
		if err := json.Unmarshal([]byte(line), &c); err != nil {
			t.Fatal(err)
		}
		got := commandtest.RenderAsCLI(conn.Do("EVAL", c.Script, "0"))
		if c.Reply == "(error)" && !strings.Contains(got, "internal error") {
			got, _, _ = strings.Cut(got, " ")
		}
		if got != c.Reply {
			t.Errorf("%s\n got %s\nwant %s", c.Script, got, c.Reply)
		}
	}
}
