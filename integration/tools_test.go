package integration

import (
	"net"
	"os/exec"
	"strings"
	"testing"
)

func TestRedisTools(t *testing.T) {
	if !*withRedis {
		t.Skip("needs -redis")
	}
	p := start(t)
	_, port, _ := net.SplitHostPort(p.address)
	run := func(input, line string, wants ...string) {
		t.Helper()
		words := strings.Fields(line)
		cmd := exec.Command(words[0], append([]string{"-p", port}, words[1:]...)...)
		cmd.Stdin = strings.NewReader(input)
		output, err := cmd.CombinedOutput()
		for _, want := range wants {
			if err != nil || !strings.Contains(string(output), want) || strings.Contains(string(output), "WARNING") {
				t.Fatalf("%s: %v; want %q in:\n%s", line, err, want, output)
			}
		}
	}
	run("SET word lantern\r\nRPUSH queue a b c\r\nHSET shelf jam 4\r\n", "redis-cli --pipe", "errors: 0, replies: 3")
	run("", "redis-cli --scan", "word\n", "queue\n", "shelf\n")
	run("", "redis-cli --bigkeys", `"queue" has 3 items`, `"word" has 7 bytes`)
	run("", "redis-cli --memkeys", `found "shelf"`, "1 lists with")
	run("", "redis-benchmark -q -n 500", "PING_INLINE: ", "LRANGE_600", "ZPOPMIN: ", "MSET (10 keys): ", "XADD: ")
}
