// Package commandtest drives a server as a client does, for tests: a Gridis in
// this process, a real Redis, or anything at an address.
package commandtest

import (
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"testing/synctest"
	"time"

	"gridis/command/catalog"
	"gridis/conf"
	"gridis/engine"
	"gridis/server"
	"gridis/session"
)

// Server is something to connect to. It stops when its test ends.
type Server struct {
	Engine   *engine.Engine    // nil unless it is in this process
	Sessions *session.Registry // likewise
	t        testing.TB
	dial     func() (net.Conn, error)
}

// Epoch is when a fake clock starts.
var Epoch = time.Date(2027, time.January, 1, 0, 0, 0, 0, time.UTC)

// WithFakeClock runs a test in which time passes only when everything waits, and
// then at once. Nothing in it may use a socket, or spin until a time limit.
func WithFakeClock(t *testing.T, test func(*testing.T)) {
	synctest.Test(t, func(t *testing.T) {
		time.Sleep(time.Until(Epoch))
		test(t)
	})
}

// Start starts a Gridis that keeps its data in memory, and uses no sockets.
func Start(t testing.TB, flags ...string) *Server {
	t.Helper()
	return StartWith(t, engine.Options{}, flags...)
}

// StartWith is Start with more options. It fills in the settings, and the table if there is none.
func StartWith(t testing.TB, options engine.Options, flags ...string) *Server {
	t.Helper()
	// On a busy machine any command can be slow, and its entry would change the memory that a test measures.
	flags = append([]string{"--slowlog-log-slower-than", "3600000000"}, flags...)
	if options.Dir == nil {
		flags = append([]string{"--save", "", "--appendonly", "no"}, flags...)
	}
	var err error
	if options.Settings, err = conf.ParseFlags(flags); err != nil {
		t.Fatal(err)
	}
	if options.Table == nil {
		options.Table = catalog.Table()
	}
	e, err := engine.New(options)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = e.Close() }) // a test of the disk may have broken it
	if err := e.Load(func() error { return nil }); err != nil {
		t.Fatal(err)
	}
	s, stop := Serve(t, e)
	t.Cleanup(stop)
	return s
}

// Serve serves an engine without sockets, until stop.
func Serve(t testing.TB, e *engine.Engine) (s *Server, stop func()) {
	t.Helper()
	listener, sessions := NewPipes(), session.NewRegistry(e)
	front, err := server.Serve(sessions, []net.Listener{listener}, 0)
	if err != nil {
		t.Fatal(err)
	}
	return &Server{Engine: e, Sessions: sessions, t: t, dial: listener.Dial}, front.Close
}

// At is a server that someone else has started.
func At(t testing.TB, network, address string) *Server {
	return &Server{t: t, dial: func() (net.Conn, error) { return net.Dial(network, address) }}
}

// StartRedis starts the redis-server that is on PATH.
func StartRedis(t testing.TB, flags ...string) *Server {
	t.Helper()
	dir, err := os.MkdirTemp("", "redis") // t.TempDir can be too long a name for a socket
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	socket := filepath.Join(dir, "socket")
	redis := exec.Command("redis-server", append([]string{"--port", "0", "--unixsocket", socket, "--dir", dir, "--save", ""}, flags...)...)
	if err := redis.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _, _ = redis.Process.Kill(), redis.Wait() })
	s := At(t, "unix", socket)
	for began := time.Now(); ; time.Sleep(2 * time.Millisecond) {
		if conn, err := s.dial(); err == nil {
			_ = conn.Close()
			return s
		} else if time.Since(began) > patience {
			t.Fatalf("redis-server did not start: %v", err)
		}
	}
}
