package session_test

import (
	"math"
	"net"
	"strings"
	"testing"

	"go.uber.org/goleak"

	"gridis/command/commandtest"
	"gridis/resp"
	"gridis/session"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// sink is a transport that takes everything at once.
type sink struct {
	written int
	failed  func(format string, args ...any) // if set, is told of output that starts with an error
}

func (s *sink) TryWrite(p []byte) int {
	if s.failed != nil && p[0] == '-' {
		s.failed("%.100s", p)
	}
	s.written += len(p)
	return len(p)
}
func (*sink) Wake()   {}
func (*sink) Abort()  {}
func (*sink) Detach() {}

var thisMachine = &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)}

// connect returns a function that feeds a new client, with no socket in between.
func connect(t testing.TB, s *commandtest.Server, out *sink) (feed func([]byte)) {
	client, err := s.Sessions.Connect(out, thisMachine, thisMachine)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(client.Close)
	workspace := session.NewWorkspace()
	return func(data []byte) { client.Feed(workspace, data) }
}

func encode(lines ...string) []byte {
	var w resp.Writer
	for _, line := range lines {
		w.Strings(strings.Fields(line)...)
	}
	return w.Bytes()
}

// allocationsOf is the least of several trials, because the count includes the server's background work.
func allocationsOf(feed func([]byte), requests []byte) float64 {
	least := math.Inf(1)
	for trial := 0; trial < 10 && least > 0; trial++ {
		least = min(least, testing.AllocsPerRun(10, func() { feed(requests) }))
	}
	return least
}

func TestPlainCommandsAllocateNothing(t *testing.T) {
	out := new(sink)
	feed := connect(t, commandtest.Start(t), out)
	requests := encode("SET k value", "GET k", "GET missing", "SET k other EX 100", "INCR n", "MGET k n")
	if allocations := allocationsOf(feed, requests); allocations != 0 || out.written == 0 {
		t.Errorf("%v allocations, for %d bytes of replies", allocations, out.written)
	}
}

func TestOnlyThisMachineIsServedWithoutAPassword(t *testing.T) {
	elsewhere := &net.TCPAddr{IP: net.IPv4(192, 0, 2, 1)}
	for flags, served := range map[string]bool{"": false, "--requirepass secret": true, "--protected-mode no": true} {
		client, err := commandtest.Start(t, strings.Fields(flags)...).Sessions.Connect(new(sink), thisMachine, elsewhere)
		if err == nil {
			client.Close()
		}
		if (err == nil) != served {
			t.Errorf("with flags %q, connecting gave %v", flags, err)
		}
	}
}
