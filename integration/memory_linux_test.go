// The race detector takes its slabs from the Go heap.
//go:build !race

package integration

import (
	"fmt"
	"os/exec"
	"strings"
	"testing"

	"gridis/resp"
)

func TestMemoryThatCannotBeMappedIsAnError(t *testing.T) {
	p := launch(t, exec.Command("sh", "-c", `ulimit -v 2500000 && exec "$0" --port 0 --save "" --appendonly no`, binary))
	if !p.awaitReady() {
		t.Fatal("the server did not start")
	}
	c := p.Connect()
	for _, size := range []string{"200000000", "500000"} { // a mapping of its own, and a part of an arena
		var reply resp.Value
		for i := 0; i < 10_000 && reply.Type != resp.TypeError; i++ {
			reply = c.Do("SETRANGE", fmt.Sprint(size, ":", i), size, "x")
		}
		if !strings.HasPrefix(string(reply.Text), "OOM") {
			t.Fatalf("filling memory ended with %q", reply.Text)
		}
	}
	c.Expect("FLUSHALL", "+OK")
	eventually(t, "a write succeeds", func() bool { return c.Do("SET", "k", "v").Type != resp.TypeError })
}
