package stream_test

import (
	"net"
	"strings"
	"testing"

	"gridis/command/commandtest"
	"gridis/resp"
	"gridis/session"
)

// sink is a transport that keeps the latest replies.
type sink struct{ replies []byte }

func (s *sink) TryWrite(p []byte) int {
	s.replies = append(s.replies[:0], p...)
	return len(p)
}
func (*sink) Wake()   {}
func (*sink) Abort()  {}
func (*sink) Detach() {}

func TestEverydayCommandsAllocateNothing(t *testing.T) {
	out, here := new(sink), &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)}
	client, err := commandtest.Start(t).Sessions.Connect(out, here, here)
	if err != nil {
		t.Fatal(err)
	}
	defer client.Close()
	workspace := session.NewWorkspace()
	client.Feed(workspace, []byte("XGROUP CREATE s g 0 MKSTREAM\r\n"))
	for _, line := range []string{
		"XADD s MAXLEN ~ 1000 * event completed job 17",
		"XADD s MAXLEN 900 * event completed job 17",
		"XRANGE s - + COUNT 2",
		"XREVRANGE s + - COUNT 2",
		"XREAD COUNT 2 STREAMS s 0",
		"XGROUP SETID s g 0",
		"XREADGROUP GROUP g ann COUNT 1 STREAMS s >",
		"XREADGROUP GROUP g ann COUNT 1 STREAMS s 0",
		"XACK s g 1-1",
	} {
		var request resp.Writer
		request.Strings(strings.Fields(line)...)
		allocations := testing.AllocsPerRun(3000, func() { client.Feed(workspace, request.Bytes()) })
		if allocations != 0 || out.replies[0] == '-' {
			t.Errorf("%s allocates %v times, and replies %q", line, allocations, out.replies)
		}
	}
}
