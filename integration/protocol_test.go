package integration

import (
	"errors"
	"io"
	"net"
	"strings"
	"testing"
	"time"

	"gridis/command/commandtest"
)

type exchange struct {
	name, input string
	// want is the replies. A final "(closed)" means that the server hangs up after them.
	want []string
}

const closed = "(closed)"

func (x exchange) check(t *testing.T, c *commandtest.Conn) {
	_, _ = io.WriteString(c, x.input) // the server may hang up before it has read everything
	for _, want := range x.want {
		got := closed
		if v, err := c.ReceiveWithin(30 * time.Second); err == nil {
			got = commandtest.Render(v)
		} else if !errors.Is(err, io.EOF) {
			t.Fatalf("%s: %v", x.name, err)
		}
		if got != want {
			t.Fatalf("%s: got %.200s, want %.200s", x.name, got, want)
		}
	}
}

func refusal(cause string) []string { return []string{"-ERR Protocol error: " + cause, closed} }

func TestBadInput(t *testing.T) {
	const ping, million = "PING\r\n", 1_000_000
	exchanges := []exchange{
		{"huge bulk length", "*1\r\n$9223372036854775807\r\n", refusal("invalid bulk length")},
		{"negative bulk length", "*1\r\n$-2\r\n", refusal("invalid bulk length")},
		{"bulk over the limit", "*1\r\n$536870913\r\n", refusal("invalid bulk length")},
		{"huge count", "*9223372036854775807\r\n", refusal("invalid multibulk length")},
		{"signed count", "*+1\r\n", refusal("invalid multibulk length")},
		{"padded count", "*01\r\n", refusal("invalid multibulk length")},
		{"empty requests", "*0\r\n*-1\r\n\r\n" + ping, []string{"+PONG"}},
		{"fault after a request", ping + "*x\r\n", append([]string{"+PONG"}, refusal("invalid multibulk length")...)},
		{"inline quoting", "ECHO \"\\x41\"\r\nECHO 'a\\nb'\r\nECHO\ttab\r\n", []string{`"A"`, `"a\\nb"`, `"tab"`}},
		{"open quote", "ECHO \"a\r\n", refusal("unbalanced quotes in request")},
		{"endless line", strings.Repeat("x", 70_000), refusal("too big inline request")},
		{"HTTP request", "POST / HTTP/1.1\r\nSET forbidden 1\r\n", []string{closed}},
		{"HTTP header", "Host: localhost\r\nSET forbidden 1\r\n", []string{closed}},
		{"reply before a wait", ping + "WAIT 1 0\r\n", []string{"+PONG"}},
		{"write after QUIT", "QUIT\r\nSET forbidden 1\r\n", []string{"+OK", closed}},
		{"a million arguments", "*1000001\r\n$6\r\nEXISTS\r\n" + strings.Repeat("$1\r\nk\r\n", million), []string{"0"}},
	}
	onEachTransport(t, func(t *testing.T, p *process) {
		for _, x := range exchanges {
			x.check(t, p.Connect())
		}
		p.Connect().Expect("EXISTS forbidden", "0")
	})
}

func TestRequestsAreSmallUntilLogin(t *testing.T) {
	large := "*2\r\n$4\r\nECHO\r\n$20000\r\n" + strings.Repeat("x", 20000) + "\r\n"
	onEachTransport(t, func(t *testing.T, p *process) {
		for _, x := range []exchange{
			{"many arguments", "*11\r\n", refusal("unauthenticated multibulk length")},
			{"long argument", "*1\r\n$20000\r\n", refusal("unauthenticated bulk length")},
			{"long line", strings.Repeat("x", 9000), refusal("unauthenticated request is too big")},
			{"pipelined login", "AUTH secret\r\n" + large, []string{"+OK", `"` + strings.Repeat("x", 20000) + `"`}},
		} {
			x.check(t, p.Connect())
		}
	}, "--requirepass", "secret")
}

func TestRepliesOutliveAHalfClose(t *testing.T) {
	onEachTransport(t, func(t *testing.T, p *process) {
		c, value := p.Connect(), strings.Repeat("v", 4<<20)
		c.Send("SET", "k", value)
		c.Send("GET", "k")
		if err := c.Conn.(*net.TCPConn).CloseWrite(); err != nil {
			t.Fatal(err)
		}
		exchange{name: "after the end of input", want: []string{"+OK", `"` + value + `"`, closed}}.check(t, c)
	})
}

func TestClientsThatStopReadingAreCutOff(t *testing.T) {
	onEachTransport(t, func(t *testing.T, p *process) {
		t.Parallel()
		c, greedy, subscriber := p.Connect(), p.Connect(), p.Connect()
		subscriber.Do("SUBSCRIBE", "news")
		value := strings.Repeat("v", 100_000)
		c.Do("SET", "k", value)
		_, _ = io.WriteString(greedy, strings.Repeat("GET k\r\n", 2000))
		for c.Do("PUBLISH", "news", value).N > 0 {
			c.Expect("PING", "+PONG")
		}
		eventually(t, "both to be cut off", func() bool {
			return strings.Contains(string(c.Do("INFO", "stats").Text), "client_output_buffer_limit_disconnections:2\r\n")
		})
	}, "--client-output-buffer-limit", "normal 1mb 0 0 pubsub 1mb 0 0")
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for began := time.Now(); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Since(began) > time.Minute {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}
