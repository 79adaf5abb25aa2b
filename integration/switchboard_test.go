package integration

import (
	"net"
	"regexp"
	"sync"
	"testing"
)

// A switchboard carries the connections between members, and can hold up those that one has dialled to another.
// What it holds is delivered late, as TCP would.
type switchboard struct {
	t       *testing.T
	changed *sync.Cond
	cuts    map[[2]string]bool
}

func newSwitchboard(t *testing.T) *switchboard {
	s := &switchboard{t: t, changed: sync.NewCond(new(sync.Mutex)), cuts: map[[2]string]bool{}}
	t.Cleanup(s.mend)
	return s
}

func (s *switchboard) cut(from, to *node) {
	s.changed.L.Lock()
	defer s.changed.L.Unlock()
	s.cuts[[2]string{*from.member.Load(), *to.member.Load()}] = true
}

func (s *switchboard) mend() {
	s.changed.L.Lock()
	defer s.changed.L.Unlock()
	clear(s.cuts)
	s.changed.Broadcast()
}

// proxy returns a port that leads to a member's address.
func (s *switchboard) proxy(address string, member func() string) (port string) {
	listener, err := net.Listen("tcp", local(0))
	if err != nil {
		s.t.Fatal(err)
	}
	s.t.Cleanup(func() { _ = listener.Close() })
	go func() {
		for caller, err := listener.Accept(); err == nil; caller, err = listener.Accept() {
			go s.connect(caller, address, member)
		}
	}()
	_, port, _ = net.SplitHostPort(listener.Addr().String())
	return port
}

// A member gives its id as the server name of its TLS handshake.
var callerID = regexp.MustCompile(`member-(\d+)`)

func (s *switchboard) connect(caller net.Conn, address string, member func() string) {
	defer caller.Close()
	hello := make([]byte, 4096)
	n, _ := caller.Read(hello)
	from := callerID.FindSubmatch(hello[:n])
	callee, err := net.Dial("tcp", address)
	if err != nil {
		return
	}
	defer callee.Close()
	if from != nil {
		route := func() [2]string { return [2]string{string(from[1]), member()} }
		go s.carry(route, caller, callee, nil)
		s.carry(route, callee, caller, hello[:n])
	}
}

func (s *switchboard) carry(route func() [2]string, to, from net.Conn, data []byte) {
	defer to.Close()
	buffer := make([]byte, 64<<10)
	for err := error(nil); ; {
		s.changed.L.Lock()
		for s.cuts[route()] {
			s.changed.Wait()
		}
		s.changed.L.Unlock()
		if _, failure := to.Write(data); failure != nil || err != nil {
			return
		}
		var n int
		n, err = from.Read(buffer)
		data = buffer[:n]
	}
}
