package node_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/redis/go-redis/v9"

	"gridis/node"
	"gridis/persist/disk"
)

// exercise uses the parts that have goroutines or memory of their own, and leaves them at work.
func exercise(r *running) {
	r.t.Helper()
	r.expect("OK", "SET", "large", strings.Repeat("x", 5<<20))
	r.expect("20000", "EVAL", `for i = 1, 20000 do redis.call('HSET', KEYS[1], i, string.rep('v', 300)) end return 20000`, 1, "hash")
	r.expect("lib", "FUNCTION", "LOAD", "#!lua name=lib\nredis.register_function('one', function() return 1 end)")
	r.expect("1", "FCALL", "one", 0)
	r.expect("OK", "KEYSET.CREATE", "people", "person:<name>", "INDEX", "age")
	for i := range 300 {
		name := fmt.Sprint("p", i)
		r.expect("[person:"+name+"]", "KEYSET.ADD", "people", fmt.Sprintf(`{"name":%q,"age":%d}`, name, i))
	}
	r.do("TIMER.SET", "tick", "EVERY", 100, "DO", "INCR", "ticks")
	if !eventually(func() bool { return r.do("EXISTS", "ticks") == "1" }) {
		r.t.Fatal("the timer has not run")
	}
	for _, request := range []string{"PING\r\nBLPOP never 0\r\n", "SUBSCRIBE __map__:people\r\n", "MULTI\r\n"} {
		conn, err := net.Dial("tcp", r.Addr())
		if err != nil {
			r.t.Fatal(err)
		}
		r.t.Cleanup(func() { _ = conn.Close() })
		fmt.Fprint(conn, request)
		if _, err := conn.Read(make([]byte, 1)); err != nil {
			r.t.Fatal(err)
		}
	}
}

func TestCloseLeavesNothingBehind(t *testing.T) {
	for name, options := range map[string]node.Options{
		"defaults":    {},
		"event loops": {Settings: settings{"event-loops": "2"}},
		"stored":      {Dir: t.TempDir(), Admin: true},
	} {
		t.Run(name, func(t *testing.T) {
			checkLeaks(t)
			r := start(t, options)
			exercise(r)
			r.expect("OK", "CLIENT", "PAUSE", 3_600_000, "WRITE")
			if r.Err() != nil {
				t.Errorf("a running node has the error %v", r.Err())
			}
			r.mustClose()
			r.mustClose()
			if r.Err() != node.ErrClosed || r.Shutdown() != nil {
				t.Errorf("after Close, Err is %v and Shutdown gives %v", r.Err(), r.Shutdown())
			}
		})
	}
}

func TestCloseFreesEveryTenant(t *testing.T) {
	checkLeaks(t)
	r := start(t, node.Options{Settings: settings{"requirepass": "secret"}})
	for _, name := range []string{"kept", "dropped"} {
		r.expect("OK", "TENANT.CREATE", name, "PASSWORD", name)
		client := redis.NewClient(&redis.Options{Addr: r.Addr(), Username: name, Password: name})
		defer client.Close()
		if err := client.Set(t.Context(), "large", strings.Repeat("x", 5<<20), 0).Err(); err != nil {
			t.Fatal(err)
		}
	}
	r.expect("OK", "TENANT.DROP", "dropped")
	r.mustClose()
}

func TestNodesShareNothing(t *testing.T) {
	checkLeaks(t)
	a, b := start(t, node.Options{}), start(t, node.Options{})
	if !strings.HasPrefix(a.Addr(), "127.0.0.1:") || a.AdminAddr() != "" || a.JoinAddr() != "" || a.MemberID() != 0 {
		t.Errorf("a node with no options is at %q, %q and %q, as member %d", a.Addr(), a.AdminAddr(), a.JoinAddr(), a.MemberID())
	}
	exercise(a)
	a.expect("OK", "CONFIG", "SET", "maxmemory", "1gb")
	b.expect("0", "DBSIZE")
	b.expect("[]", "FUNCTION", "LIST")
	b.expect("[maxmemory 0]", "CONFIG", "GET", "maxmemory")
	exercise(b)
	a.mustClose()
	b.expect(strings.Repeat("v", 300), "HGET", "hash", 20000)
}

func TestTheContextBoundsOnlyTheStart(t *testing.T) {
	checkLeaks(t)
	ctx, cancel := context.WithCancel(t.Context())
	n, err := node.Start(ctx, node.Options{Dir: t.TempDir()})
	if cancel(); err != nil {
		t.Fatal(err)
	}
	defer n.Close()
	conn, err := net.Dial("tcp", n.Addr())
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	fmt.Fprint(conn, "SET k v\r\nQUIT\r\n")
	if replies, _ := io.ReadAll(conn); string(replies) != "+OK\r\n+OK\r\n" {
		t.Errorf("the replies are %q", replies)
	}
	if _, err := node.Start(ctx, node.Options{Dir: "data"}); !errors.Is(err, context.Canceled) {
		t.Errorf("a start with a context that has ended gave %v", err)
	}
}

// cancelOn is a log that ends a context when it is told some text.
type cancelOn struct {
	logBuffer
	text   string
	cancel func()
}

func (c *cancelOn) Write(p []byte) (int, error) {
	if strings.Contains(string(p), c.text) {
		c.cancel()
	}
	return c.logBuffer.Write(p)
}

func TestAStartThatIsCancelledCanBeRepeated(t *testing.T) {
	checkLeaks(t)
	cancelAt := func(text string, options node.Options) {
		ctx, cancel := context.WithCancel(t.Context())
		log := &cancelOn{text: text, cancel: cancel}
		options.Logger = slog.New(slog.NewTextHandler(log, nil))
		if _, err := node.Start(ctx, options); !errors.Is(err, context.Canceled) || log.has("msg=imported") {
			t.Fatalf("cancelled at %s, Start gave %v, and logged %s", text, err, log)
		}
	}
	options := node.Options{Dir: t.TempDir(), Admin: true, Import: []string{writeDump(t, filepath.Join(t.TempDir(), "a.rdb"), "a")}}
	cancelAt("msg=importing", options)
	r := start(t, options)
	r.expect("OK", "SET", "b", "b")
	r.mustClose()

	options.Import = nil
	cancelAt("serving health checks", options) // which comes just before the load
	start(t, options).expect("[a b]", "MGET", "a", "b")
}

func TestDataOutlivesANode(t *testing.T) {
	for name, given := range map[string]settings{"log": nil, "snapshots": {"appendonly": "no"}} {
		t.Run(name, func(t *testing.T) {
			checkLeaks(t)
			options := node.Options{Dir: t.TempDir(), Settings: given}
			r := start(t, options)
			r.expect("OK", "SET", "k", "v")
			if _, err := node.Start(t.Context(), options); !errors.Is(err, disk.ErrInUse) {
				t.Errorf("a second node in the directory gave %v", err)
			}
			r.mustClose()
			start(t, options).expect("v", "GET", "k")
		})
	}
}

func TestShutdownRefusesToLoseDataButCloseStops(t *testing.T) {
	checkLeaks(t)
	dir := t.TempDir()
	r := start(t, node.Options{Dir: dir, Settings: settings{"appendonly": "no"}})
	r.expect("OK", "SET", "k", "v")
	if err := os.RemoveAll(dir); err != nil {
		t.Fatal(err)
	}
	if r.Shutdown() == nil {
		t.Fatal("Shutdown saved to a directory that is gone")
	}
	r.expect("v", "GET", "k")
	if err := r.Close(); err == nil || !errors.Is(r.Err(), err) || !errors.Is(r.Err(), node.ErrClosed) {
		t.Errorf("Close gave %v, and Err %v", err, r.Err())
	}
}

func TestTheOwnerLearnsOfShutdown(t *testing.T) {
	checkLeaks(t)
	r := start(t, node.Options{Dir: t.TempDir()})
	r.do("SHUTDOWN")
	r.awaitDone()
	if r.mustClose(); r.Err() != node.ErrShutdown {
		t.Errorf("Err is %v", r.Err())
	}
}

func TestOptionsReachTheServer(t *testing.T) {
	checkLeaks(t)
	files := t.TempDir()
	r := start(t, node.Options{
		Import:     []string{writeDump(t, filepath.Join(files, "with space.rdb"), "a"), writeDump(t, filepath.Join(files, "b.rdb"), "b")},
		Users:      []string{"ada on >one ~* +@all", "bo on >two"},
		Admin:      true,
		ConfigFile: writeFile(t, filepath.Join(files, "redis.conf"), "databases 3\ntimeout 7\n"),
		Settings:   settings{"Timeout": "900", "tcp-backlog": "1", "client-output-buffer-limit": "pubsub 1mb 0 0"},
	})
	r.expect("[a b]", "MGET", "a", "b")
	r.expect("[ada bo default]", "ACL", "USERS")
	_, adminPort, _ := net.SplitHostPort(r.AdminAddr())
	for name, want := range (settings{"databases": "3", "timeout": "900", "admin-port": adminPort}) {
		r.expect("["+name+" "+want+"]", "CONFIG", "GET", name)
	}
	client := http.Client{Transport: &http.Transport{DisableKeepAlives: true}}
	response, err := client.Get("http://" + r.AdminAddr() + "/readyz")
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	if body, _ := io.ReadAll(response.Body); response.StatusCode != http.StatusOK {
		t.Errorf("/readyz: %s: %s", response.Status, body)
	}
}

func TestANodeWithNoDirIgnoresADumpBesideIt(t *testing.T) {
	t.Chdir(t.TempDir())
	writeDump(t, "dump.rdb", "a")
	start(t, node.Options{}).expect("0", "DBSIZE")
	start(t, node.Options{Dir: "."}).expect("1", "DBSIZE")
}

func TestAStartThatFailsSaysWhyAndLeavesNothing(t *testing.T) {
	busy, files := portOf(occupy(t)), t.TempDir()
	cutDump := writeFile(t, filepath.Join(files, "cut.rdb"), "REDIS0009\x00\x01a")
	founder := func(name, value string) settings {
		return settings{"cluster-init": "yes", "cluster-secret": "secret", name: value}
	}
	for _, c := range []struct {
		want    string
		options node.Options
	}{
		{`no setting named "maxmemroy"`, node.Options{Settings: settings{"maxmemroy": "1mb"}}},
		{`no setting named "--port"`, node.Options{Settings: settings{"--port": "1"}}},
		{"maxmemory: argument must be a memory value", node.Options{Settings: settings{"maxmemory": "lots"}}},
		{"loads no modules", node.Options{Settings: settings{"loadmodule": "json.so"}}},
		{"dir: it is given twice", node.Options{Dir: "one", Settings: settings{"dir": "two"}}},
		{"need a Dir", node.Options{Settings: settings{"appendonly": "yes"}}},
		{"needs a Dir", node.Options{Settings: founder("placement", "whole")}},
		{"with a Logger", node.Options{Settings: settings{"logfile": "log"}}},
		{"absent.conf", node.Options{ConfigFile: "absent.conf"}},
		{"call Recover", node.Options{Dir: "data", Settings: settings{"cluster-recover": "yes"}}},
		{"needs --cluster-join", node.Options{Dir: "data", Settings: founder("cluster-expect", "3")}},
		{"need tls-cert-file", node.Options{Settings: settings{"admin-tls": "yes"}}},
		{"needs a secret", node.Options{Dir: "data", Settings: founder("cluster-secret", "")}},
		{"cluster-port: ", node.Options{Dir: "data", Settings: founder("cluster-port", busy)}},
		{"cluster-client-port: ", node.Options{Dir: "data", Settings: founder("cluster-client-port", busy)}},
		{busy, node.Options{Dir: "data", Settings: settings{"port": busy}}},
		{"cut.rdb", node.Options{Dir: cutDump, Admin: true}},
		{"+nonsense", node.Options{Dir: t.TempDir(), Users: []string{"ada +nonsense"}}},
		{"admin-port: ", node.Options{Settings: settings{"admin-port": busy}}},
		{"admin-port: ", node.Options{Dir: t.TempDir(), Settings: founder("admin-port", busy)}},
		{"cannot import", node.Options{Import: []string{cutDump}, Admin: true, Settings: settings{"unixsocket": "socket", "event-loops": "1"}}},
		{"cannot import", node.Options{Dir: t.TempDir(), Import: []string{cutDump}}},
		{"cannot import", node.Options{Dir: t.TempDir(), Import: []string{cutDump}, Settings: founder("placement", "spread")}},
	} {
		t.Run(c.want, func(t *testing.T) {
			checkLeaks(t)
			t.Setenv("GRIDIS_CLUSTER_SECRET", "")
			c.options.Logger = new(logBuffer).logger()
			n, err := node.Start(t.Context(), c.options)
			if err == nil {
				t.Fatalf("the node started, and Close gave %v", n.Close())
			}
			if !strings.Contains(err.Error(), c.want) {
				t.Errorf("the error is %q", err)
			}
		})
	}
}
