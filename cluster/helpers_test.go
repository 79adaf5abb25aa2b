package cluster_test

import (
	"errors"
	"log/slog"
	"os"
	"strconv"
	"strings"
	"testing"
	"time"

	"gridis/cluster/clustertest"
	"gridis/command/commandtest"
	"gridis/resp"
)

func TestMain(m *testing.M) {
	slog.SetLogLoggerLevel(slog.LevelError)
	os.Exit(m.Run())
}

// withGrid runs a test beside the others, under a fake clock.
func withGrid(t *testing.T, members int, flags string, test func(*testing.T, *clustertest.Grid)) {
	t.Parallel()
	commandtest.WithFakeClock(t, func(t *testing.T) { test(t, clustertest.Start(t, members, strings.Fields(flags)...)) })
}

// leaderOf names the member that leads the default tenant, if that is whole, and one that does not.
func leaderOf(g *clustertest.Grid, via int) (leader, other int) {
	leader = int(g.Member(via).Node.Status().Partitions[0].Leader)
	for other = 1; other == leader || g.Member(other) == nil; other++ {
	}
	return leader, other
}

func infoField(c *commandtest.Conn, name string) int {
	_, rest, _ := strings.Cut(string(c.Do("INFO", "grid").Text), name+":")
	n, _ := strconv.Atoi(rest[:strings.IndexByte(rest, '\r')])
	return n
}

func expectPush(t *testing.T, c *commandtest.Conn, want string) {
	t.Helper()
	if got := commandtest.Render(c.Receive()); !commandtest.Matches(want, got) {
		t.Fatalf(" got: %s\nwant: %s", got, want)
	}
}

func expectSilence(t *testing.T, c *commandtest.Conn) {
	t.Helper()
	switch v, err := c.ReceiveWithin(time.Second); {
	case err == nil:
		t.Fatalf("got %s", commandtest.Render(v))
	case !errors.Is(err, os.ErrDeadlineExceeded):
		t.Fatalf("the connection is not silent, but broken: %v", err)
	}
}

func mustDo(t *testing.T, c *commandtest.Conn, words ...string) resp.Value {
	t.Helper()
	v := c.Do(words...)
	if v.Type == resp.TypeError {
		t.Fatalf("%q: %s", words, v.Text)
	}
	return v
}

// fill writes keys of a few types, in one pipeline.
func fill(t *testing.T, c *commandtest.Conn, keys int) {
	t.Helper()
	go func() {
		var w resp.Writer
		for i := range keys {
			n := strconv.Itoa(i)
			w.Strings([][]string{{"SET", "s:" + n, n, "EX", "9999"}, {"HSET", "h:" + n, "n", n}, {"RPUSH", "l:" + n, "a", n}}[i%3]...)
		}
		_, _ = c.Write(w.Bytes())
	}()
	for range keys {
		if v := c.Receive(); v.Type == resp.TypeError {
			t.Fatal(string(v.Text))
		}
	}
}

// moveLead returns once a member serves the default tenant, if that is whole.
func moveLead(g *clustertest.Grid, from, to int) {
	for _, number := range []int{from, to} {
		g.Member(number).Node.Prefer(0, uint64(to))
	}
	for leader := from; leader != to; leader = int(g.Member(to).Node.Status().Partitions[0].Leader) {
		time.Sleep(time.Millisecond)
	}
}

func expectClosed(t *testing.T, c *commandtest.Conn) {
	t.Helper()
	var err error
	for err == nil {
		_, err = c.ReceiveWithin(time.Second)
	}
	if !strings.Contains(err.Error(), "EOF") {
		t.Fatalf("the connection is open: %v", err)
	}
}
