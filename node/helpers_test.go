package node_test

import (
	"bytes"
	"fmt"
	"log/slog"
	"maps"
	"net"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"go.uber.org/goleak"

	"gridis/node"
)

type settings = map[string]string

// patience only keeps a test that fails from hanging.
const patience = 30 * time.Second

// checkLeaks fails a test after which the process has anything that it did not have before.
// The test runs in an empty directory, which is also the temporary one, and must stay empty.
func checkLeaks(t *testing.T) {
	scratch := t.TempDir()
	t.Chdir(scratch)
	t.Setenv("TMPDIR", scratch)
	_ = occupy(t).Close() // Go's poller opens its own descriptors at its first use
	goroutines, files, heap, procs := goleak.IgnoreCurrent(), openFiles(), liveHeap(), runtime.GOMAXPROCS(0)
	stray, usual := new(logBuffer), slog.Default()
	slog.SetDefault(stray.logger())
	t.Cleanup(func() {
		var open map[string]bool
		if !eventually(func() bool { // an HTTP client closes its socket in the background
			open = openFiles()
			maps.DeleteFunc(open, func(file string, _ bool) bool { return files[file] })
			return len(open) == 0
		}) {
			t.Errorf("these are still open: %v", open)
		}
		goleak.VerifyNone(t, goroutines, goleak.IgnoreAnyFunction("github.com/hashicorp/memberlist.(*Memberlist).probeNode"))
		if !eventually(func() bool { return goleak.Find(goroutines) == nil }) {
			t.Errorf("a probe of memberlist's has not timed out: %v", goleak.Find(goroutines))
		}
		slog.SetDefault(usual)
		if stray.String() != "" {
			t.Errorf("the default logger was told: %s", stray)
		}
		const slack = 2 << 20
		if !eventually(func() bool { return liveHeap() < heap+slack }) {
			t.Errorf("the Go heap has grown from %d to %d bytes", heap, liveHeap())
		}
		if left, _ := os.ReadDir(scratch); len(left) > 0 {
			t.Errorf("files are left: %v", left)
		}
		if now := runtime.GOMAXPROCS(0); now != procs {
			t.Errorf("GOMAXPROCS has gone from %d to %d", procs, now)
		}
	})
}

// openFiles is empty on a system with no /proc.
func openFiles() map[string]bool {
	files := map[string]bool{}
	links, _ := filepath.Glob("/proc/self/fd/*")
	for _, link := range links {
		if target, err := os.Readlink(link); err == nil {
			files[link+" "+target] = true
		}
	}
	return files
}

func liveHeap() uint64 {
	runtime.GC()
	runtime.GC() // a sync.Pool takes two
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return stats.HeapAlloc
}

func eventually(holds func() bool) bool {
	for began := time.Now(); !holds(); time.Sleep(20 * time.Millisecond) {
		if time.Since(began) > patience {
			return false
		}
	}
	return true
}

// occupy listens on a free port, and accepts nothing.
func occupy(t *testing.T) net.Listener {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = listener.Close() })
	return listener
}

func portOf(listener net.Listener) string { return strconv.Itoa(listener.Addr().(*net.TCPAddr).Port) }

// running is a node, a client of it, and its log.
type running struct {
	*node.Node
	t      *testing.T
	client *redis.Client
	log    *logBuffer
}

func start(t *testing.T, options node.Options) *running {
	t.Helper()
	r := &running{t: t, log: new(logBuffer)}
	if options.Settings["logfile"] == "" {
		options.Logger = r.log.logger()
	}
	var err error
	if r.Node, err = node.Start(t.Context(), options); err != nil {
		t.Fatal(err)
	}
	r.client = redis.NewClient(&redis.Options{Addr: r.Addr(), Password: options.Settings["requirepass"], MaxRetries: -1, ReadTimeout: patience, Protocol: 2})
	t.Cleanup(func() { _, _ = r.Close(), r.client.Close() })
	return r
}

// do returns the reply or the error, as text.
func (r *running) do(words ...any) string {
	reply, err := r.client.Do(r.t.Context(), words...).Result()
	if err != nil {
		return err.Error()
	}
	return fmt.Sprint(reply)
}

func (r *running) expect(want string, words ...any) {
	r.t.Helper()
	if got := r.do(words...); got != want {
		r.t.Fatalf("%.80v gave %q, want %q", words, got, want)
	}
}

func (r *running) mustClose() {
	r.t.Helper()
	if err := r.Close(); err != nil {
		r.t.Fatal(err)
	}
}

func (r *running) awaitDone() {
	r.t.Helper()
	select {
	case <-r.Done():
	case <-time.After(patience):
		r.t.Fatal("the node has not stopped")
	}
}

type logBuffer struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (b *logBuffer) logger() *slog.Logger {
	return slog.New(slog.NewTextHandler(b, &slog.HandlerOptions{Level: slog.LevelDebug}))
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

func (b *logBuffer) has(text string) bool { return strings.Contains(b.String(), text) }

// writeDump writes an RDB file of strings, each of which is its own key. It has no checksum.
func writeDump(t *testing.T, path string, keys ...string) string {
	data := []byte("REDIS0009")
	for _, key := range keys {
		text := append([]byte{byte(len(key))}, key...)
		data = append(append(append(data, 0), text...), text...)
	}
	return writeFile(t, path, string(data)+"\xff"+strings.Repeat("\x00", 8))
}

func writeFile(t *testing.T, path, text string) string {
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}
