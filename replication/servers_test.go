package replication_test

import (
	"bytes"
	"flag"
	"fmt"
	"log/slog"
	"maps"
	"net"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"gridis/command/commandtest"
	"gridis/node"
	"gridis/resp"
)

var (
	withRedis  = flag.Bool("redis", false, "also run the tests that need redis-server on PATH")
	withValkey = flag.Bool("valkey", false, "also run the tests that need valkey-server on PATH")
)

type settings = map[string]string

// A server is a Gridis in this process, or a Redis or a Valkey in another.
type server struct {
	*commandtest.Conn
	t          *testing.T
	host, port string
	log        *logBuffer

	// For a Gridis:
	node    *node.Node
	options node.Options
	// For the others:
	kill func()
}

func (s *server) address() string { return net.JoinHostPort(s.host, s.port) }

// connect logs in with any user and password that are given.
func (s *server) connect(login ...string) *commandtest.Conn {
	s.t.Helper()
	c := commandtest.At(s.t, "tcp", s.address()).Connect()
	hello := []string{"HELLO", "3"}
	if len(login) > 0 {
		hello = append(append(hello, "AUTH"), login...)
	}
	c.Do(hello...)
	return c
}

// as is the same server, as a tenant sees it.
func (s *server) as(tenant, password string) *server {
	other := *s
	other.Conn = s.connect(tenant, password)
	return &other
}

func startGridis(t *testing.T, given settings) *server {
	t.Helper()
	return startWith(t, node.Options{Settings: given})
}

func startWith(t *testing.T, options node.Options) *server {
	t.Helper()
	s := &server{t: t, options: options, log: newLog(t)}
	s.start()
	return s
}

func (s *server) start() {
	s.t.Helper()
	options := s.options
	options.Logger = slog.New(slog.NewTextHandler(s.log, nil))
	n, err := node.Start(s.t.Context(), options)
	if err != nil {
		s.t.Fatal(err)
	}
	s.t.Cleanup(func() { _ = n.Close() })
	s.node = n
	s.host, s.port, _ = net.SplitHostPort(n.Addr())
	if password := options.Settings["requirepass"]; password != "" {
		s.Conn = s.connect("default", password)
	} else {
		s.Conn = s.connect()
	}
}

func (s *server) stop() {
	s.t.Helper()
	if err := s.node.Close(); err != nil {
		s.t.Fatal(err)
	}
}

// startCluster returns three members.
func startCluster(t *testing.T, given settings) (members []*server) {
	t.Helper()
	for i := range 3 {
		own := settings{"cluster-secret": "secret", "cluster-init": "yes"}
		if i > 0 {
			own = settings{"cluster-secret": "secret", "cluster-join": members[0].node.JoinAddr()}
		}
		maps.Copy(own, given)
		members = append(members, startWith(t, node.Options{Dir: t.TempDir(), Settings: own}))
	}
	for _, m := range members {
		m.await("grid_members", "3")
		m.await("grid_moving", "0")
		m.await("grid_state", "ok")
	}
	return members
}

func freePort(t *testing.T) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	return strconv.Itoa(listener.Addr().(*net.TCPAddr).Port)
}

// startProgram starts redis-server or valkey-server.
func startProgram(t *testing.T, program string, flags ...string) *server {
	t.Helper()
	s := &server{t: t, host: "127.0.0.1", port: freePort(t), log: newLog(t)}
	cmd := exec.Command(program, slices.Concat([]string{"--bind", s.host, "--port", s.port, "--dir", t.TempDir(), "--save", "", "--repl-diskless-sync-delay", "0"}, flags)...)
	cmd.Stdout, cmd.Stderr = s.log, s.log
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	s.kill = sync.OnceFunc(func() { _, _ = cmd.Process.Kill(), cmd.Wait() })
	t.Cleanup(s.kill)
	eventually(t, program+" to start", func() bool { return strings.Contains(s.log.String(), "Ready to accept connections") })
	s.Conn = s.connect()
	return s
}

// eachProgram runs a test for each that its flag allows.
func eachProgram(t *testing.T, test func(t *testing.T, program string)) {
	for program, wanted := range map[string]bool{"redis-server": *withRedis, "valkey-server": *withValkey} {
		t.Run(program, func(t *testing.T) {
			if !wanted {
				t.Skip("needs its flag")
			}
			test(t, program)
		})
	}
}

func eventually(t *testing.T, what string, done func() bool) {
	t.Helper()
	for began := time.Now(); !done(); time.Sleep(2*time.Millisecond + time.Since(began)/10) {
		if time.Since(began) > 30*time.Second {
			t.Fatal("gave up waiting for " + what)
		}
	}
}

// info is "" for a field that INFO lacks.
func (s *server) info(field string) string {
	s.t.Helper()
	found := regexp.MustCompile(`(?m)^` + field + `:(.*)\r`).FindSubmatch(s.Do("INFO", "server", "replication", "stats", "grid", "memory").Text)
	if found == nil {
		return ""
	}
	return string(found[1])
}

func (s *server) number(field string) int {
	s.t.Helper()
	n, _ := strconv.Atoi(s.info(field))
	return n
}

// await waits for a field of INFO to match, as for commandtest.Matches.
func (s *server) await(field, want string) {
	s.t.Helper()
	eventually(s.t, fmt.Sprintf("%s:%s", field, want), func() bool {
		if field != "master_link_stopped" && s.info("master_link_stopped") == "1" {
			s.t.Fatal(s.info("master_link_error"))
		}
		return commandtest.Matches(want, s.info(field))
	})
}

func (s *server) follow(source *server) {
	s.t.Helper()
	s.Expect("REPLICAOF "+source.host+" "+source.port, "+OK")
}

// catchUp waits until the server has all that its masters have written so far.
func (s *server) catchUp(masters ...*server) {
	s.t.Helper()
	eventually(s.t, "a replica to catch up", func() bool {
		s.await("master_link_status", "up")
		written := 0
		for _, m := range masters {
			written += m.number("master_repl_offset")
		}
		sameHistory := len(masters) > 1 || s.info("repl_backlog_active") == "1" || s.info("master_replid") == masters[0].info("master_replid")
		return sameHistory && s.number("slave_repl_offset") >= written && s.info("master_link_status") == "up"
	})
}

// run sends lines that must succeed.
func (s *server) run(lines string) {
	s.t.Helper()
	for line := range strings.Lines(lines) {
		if reply := s.Do(commandtest.Split(s.t, line)...); reply.Type == resp.TypeError {
			s.t.Fatalf("%s: %s", line, reply.Text)
		}
	}
}

// fill writes some strings, named by a prefix and a number.
func (s *server) fill(prefix string, keys int) {
	const valueBytes = 1000
	s.t.Helper()
	for first := 0; first < keys; first += 100 {
		words := []string{"MSET"}
		for i := first; i < min(first+100, keys); i++ {
			words = append(words, prefix+strconv.Itoa(i), strings.Repeat("v", valueBytes))
		}
		if reply := s.Do(words...); reply.Type == resp.TypeError {
			s.t.Fatal(string(reply.Text))
		}
	}
}

// logBuffer is shown if its test fails.
type logBuffer struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func newLog(t *testing.T) *logBuffer {
	b := new(logBuffer)
	t.Cleanup(func() {
		if text := b.String(); t.Failed() {
			t.Logf("a server logged:\n%s", text[max(len(text)-1500, 0):])
		}
	})
	return b
}

func (b *logBuffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.Write(p)
}

func (b *logBuffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.String()
}

func (b *logBuffer) count(text string) int { return strings.Count(b.String(), text) }
