package catalog_test

import (
	"encoding/json"
	"strings"
	"testing"

	"gridis/command/commandtest"
	"gridis/resp"
)

// TestFaultsOfOtherServers holds Gridis to Redis 8.8's raw replies. A null one is not compared.
func TestFaultsOfOtherServers(t *testing.T) {
	for line := range strings.Lines(readFile(t, "testdata/replies.jsonl")) {
		var c struct {
			Kind     string
			Commands [][]string
			Replies  []*string
		}
		if err := json.Unmarshal([]byte(line), &c); err != nil {
			t.Fatal(err)
		}
		t.Run(c.Kind, func(t *testing.T) {
			conn := commandtest.Start(t).Connect()
			for i, words := range c.Commands {
				got := commandtest.Render(conn.Do(words...))
				if c.Replies[i] == nil {
					continue
				}
				reply, _, err := resp.NextValue([]byte(*c.Replies[i]))
				if want := commandtest.Render(reply); err != nil || got != want {
					t.Errorf("%q\n got: %s\nwant: %s (%v)", words, got, want, err)
				}
			}
		})
	}
}
