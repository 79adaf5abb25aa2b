//go:build unix

package integration

import (
	"net"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"gridis/command/commandtest"
)

// startInShell runs the server from a script, which must end by running "$@".
func startInShell(t *testing.T, script string, flags ...string) *process {
	t.Helper()
	p := launch(t, exec.Command("sh", append([]string{"-c", script, "sh", binary, "--port", "0"}, flags...)...))
	if !p.awaitReady() {
		t.Fatal("the server did not start")
	}
	return p
}

func TestAHangUpDoesNotStopTheServer(t *testing.T) {
	dir := t.TempDir()
	p := start(t, "--dir", dir, "--appendonly", "no")
	p.Connect().Expect("SET k v", "+OK")
	for _, signal := range []syscall.Signal{syscall.SIGHUP, syscall.SIGPIPE, syscall.SIGTERM} {
		if err := p.cmd.Process.Signal(signal); err != nil {
			t.Fatal(err)
		}
	}
	if _, err := p.wait(); err != nil {
		t.Fatal(err)
	}
	start(t, "--dir", dir, "--appendonly", "no").Connect().Expect("GET k", `"v"`)
}

func TestALogThatNobodyReadsDoesNotStopTheServer(t *testing.T) {
	pipe := filepath.Join(t.TempDir(), "log")
	if err := syscall.Mkfifo(pipe, 0o600); err != nil {
		t.Fatal(err)
	}
	t.Setenv("PIPE", pipe)
	for name, script := range map[string]string{
		"standard error": `exec 3<>"$PIPE" 2>"$PIPE" 3<&-; exec "$@"`,
		"logfile":        `exec "$@" --logfile "$PIPE"`,
	} {
		t.Run(name, func(t *testing.T) {
			c := startInShell(t, script).Connect()
			c.Expect(`EVAL "redis.log(redis.LOG_WARNING, 'hello') return 1" 0`, "1")
			c.Expect("PING", "+PONG")
		})
	}
}

func TestClientsCannotTakeTheServersOwnDescriptors(t *testing.T) {
	const limit, clients = 256, 300
	for name, flags := range map[string][]string{
		"loops":    {"--event-loops", "2"},
		"portable": {"--event-loops", "0"},
		"member":   {"--event-loops", "2", "--cluster-init", "--cluster-secret", "s", "--cluster-port", strconv.Itoa(freePort())},
	} {
		t.Run(name, func(t *testing.T) {
			adminPort := freePort()
			p := startInShell(t, "ulimit -n "+strconv.Itoa(limit)+`; exec "$@"`, append(flags, "--admin-port", strconv.Itoa(adminPort))...)
			c := p.Connect()
			most, _ := strconv.Atoi(string(c.Do("CONFIG", "GET", "maxclients").Items[1].Text))
			if most < 1 || most >= limit {
				t.Fatalf("maxclients is %d", most)
			}
			for range 100 {
				idle, err := net.Dial("tcp", local(adminPort))
				if err != nil {
					t.Fatal(err)
				}
				defer idle.Close()
			}
			for connected := 1; connected < clients; connected++ {
				if other := p.Connect(); connected < most {
					other.Expect("PING", "+PONG")
				} else if got := commandtest.Render(other.Receive()); got != "-ERR max number of clients reached" {
					t.Fatalf("client %d got %s", connected+1, got)
				}
			}
			c.Expect("SET k v", "+OK")
			c.Expect("SAVE", "+OK")
			c.Expect("CONFIG SET maxclients "+strconv.Itoa(most+1), "-ERR CONFIG SET failed…try with "+strconv.Itoa(most))
			c.Expect("CONFIG SET maxclients "+strconv.Itoa(most), "+OK")
			if output := p.kill(); !strings.Contains(output, "maxclients is lowered") || strings.Contains(output, "too many open files") {
				t.Errorf("the server printed:\n%s", output)
			}
		})
	}
}
