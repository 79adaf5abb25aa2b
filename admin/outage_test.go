package admin

import (
	"io"
	"net"
	"strings"
	"sync"
	"testing"
)

// A gate stands between the browser and the server, which it can make seem stopped or paused.
type gate struct {
	url    string
	paused sync.RWMutex

	mu      sync.Mutex
	stopped bool
	conns   []net.Conn
}

func newGate(t *testing.T, s site) *gate {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	g := &gate{url: "http://" + listener.Addr().String()}
	t.Cleanup(func() {
		_ = listener.Close()
		g.setStopped(true)
	})
	go func() {
		for near, err := listener.Accept(); err == nil; near, err = listener.Accept() {
			g.connect(near, strings.TrimPrefix(s.url, "http://"))
		}
	}()
	return g
}

func (g *gate) connect(near net.Conn, address string) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.stopped {
		_ = near.Close()
		return
	}
	if far, err := net.Dial("tcp", address); err == nil {
		g.conns = append(g.conns, near, far)
		go g.pass(near, far)
		go g.pass(far, near)
	}
}

func (g *gate) pass(from, to net.Conn) {
	_, _ = io.Copy(gated{to, &g.paused}, from)
	_ = to.Close()
}

type gated struct {
	to     io.Writer
	paused *sync.RWMutex
}

func (w gated) Write(p []byte) (int, error) {
	w.paused.RLock()
	defer w.paused.RUnlock()
	return w.to.Write(p)
}

func (g *gate) setStopped(stopped bool) {
	g.mu.Lock()
	defer g.mu.Unlock()
	for _, c := range g.conns {
		_ = c.Close()
	}
	g.stopped, g.conns = stopped, nil
}

// Each view has a tab, so that they all wait out the same outages.
func TestEveryViewOutlastsAnOutage(t *testing.T) {
	const unreachable, silent = "The server cannot be reached", "The server is not answering"
	views := []struct{ name, shows string }{
		{"Members", "a single node"}, {"Tenants", "acme"}, {"Keys", "Database"}, {"Keysets", "order:<region>"}, {"Processors", "pay @2"},
		{"Timers", "Europe/Oslo"}, {"Slowlog", "Slow commands"}, {"Hotkeys", "HOTKEYS START"}, {"Overview", "Throughput"}, {"Events", "Listening."},
	}
	s, operator := startShop(t)
	g := newGate(t, s)
	first, tabs := browse(t, "about:blank"), map[string]browser{}
	for _, view := range views {
		b := first.open(g.url + "/#slowlog")
		b.logIn("default", "root")
		b.see("Slow commands")
		g.setStopped(true)
		b.click(view.name)
		b.see(unreachable)
		g.setStopped(false)
		tabs[view.name] = b
	}
	expectWarned := func(warning string) {
		t.Helper()
		for _, b := range tabs {
			b.see(warning)
		}
	}
	expectRecovered := func() {
		t.Helper()
		for _, view := range views {
			tabs[view.name].see(view.shows)
			tabs[view.name].await(`document.querySelector("#problem").textContent === ""`)
		}
	}
	expectRecovered()

	func() {
		g.paused.Lock()
		defer g.paused.Unlock()
		expectWarned(silent)
		tabs["Overview"].see("used –")
	}()
	expectRecovered()
	tabs["Overview"].await(`document.querySelector("[aria-label=Memory] path").getAttribute("d").split("M").length > 2`)

	g.setStopped(true)
	expectWarned(unreachable)
	tabs["Events"].see("gap")
	g.setStopped(false)
	expectRecovered()
	operator.Expect("HSET order:eu:1 status paid", "0")
	tabs["Events"].see("updated order:eu:1")
}
