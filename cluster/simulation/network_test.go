package simulation

import (
	"bytes"
	"context"
	"math/rand/v2"
	"net"
	"sync"
	"syscall"
	"time"

	"gridis/internal/notify"
)

// outside is the number of the clients' machine. Its links have no faults, and take no time.
const outside = 0

// A network joins the machines. As with TCP, what is sent on a connection arrives in order or not
// at all: while its route is cut it waits, and may arrive long after its sender has given up.
type network struct {
	latency time.Duration

	mu        sync.Mutex // guards every host, listener and pipe too
	luck      *rand.Rand
	routes    map[[2]int]*route // by the numbers of the sender and the receiver
	paused    map[int]int       // for each machine, how many faults keep it from reading and writing
	listeners map[string]*listener
	pipes     map[*pipe]struct{}
	clients   host
}

// A route is one direction between two machines. Faults that overlap add to it, and take their share away again.
type route struct {
	cuts  int
	delay time.Duration
	// garbles has Raft's and gossip's messages lost, repeated and reordered, as their senders allow.
	garbles int
}

// A host is one process's place on the network.
type host struct {
	machine int
	dead    bool
	silent  bool // it died with its machine, which answers nothing
}

func newNetwork(latency time.Duration, seed uint64) *network {
	return &network{
		latency: latency, luck: rand.New(rand.NewPCG(seed, 0)),
		routes: map[[2]int]*route{}, paused: map[int]int{}, listeners: map[string]*listener{}, pipes: map[*pipe]struct{}{},
	}
}

// route needs the mutex.
func (n *network) route(from, to int) *route {
	if n.routes[[2]int{from, to}] == nil {
		n.routes[[2]int{from, to}] = new(route)
	}
	return n.routes[[2]int{from, to}]
}

// change runs edit under the mutex, and has all who wait look again.
func (n *network) change(edit func()) {
	n.mu.Lock()
	defer n.mu.Unlock()
	edit()
	for p := range n.pipes {
		notify.Send(p.changed)
	}
}

// impair adds harm to the routes from some machines to others.
func (n *network) impair(from, to []*machine, harm route) (cure func()) {
	add := func(sign int) {
		for _, a := range from {
			for _, b := range to {
				r := n.route(a.number, b.number)
				r.cuts, r.garbles, r.delay = r.cuts+sign*harm.cuts, r.garbles+sign*harm.garbles, r.delay+time.Duration(sign)*harm.delay
			}
		}
	}
	n.change(func() { add(1) })
	return func() { n.change(func() { add(-1) }) }
}

func (n *network) pause(machine int) (cure func()) {
	n.change(func() { n.paused[machine]++ })
	return func() { n.change(func() { n.paused[machine]-- }) }
}

// kill keeps anything more from leaving a host. Its peers hear that its connections are closed, unless it is
// silent. Clients always do, as if they gave up at once.
func (n *network) kill(h *host, silent bool) {
	n.change(func() {
		h.dead, h.silent = true, silent
		for p := range n.pipes {
			if p.from == h && (!silent || p.to.machine == outside) {
				p.send(nil)
			}
		}
	})
}

// reset breaks the connections between two machines, and loses what was on its way.
func (n *network) reset(a, b int) {
	n.change(func() {
		for p := range n.pipes {
			if ends := [2]int{p.from.machine, p.to.machine}; ends == [2]int{a, b} || ends == [2]int{b, a} {
				p.broken = true
			}
		}
	})
}

// deliverer returns a machine's cluster.Seams.Deliver. machineOf finds the machine of a member.
func (n *network) deliverer(to int, machineOf func(member uint64) int) func(uint64, []byte, func([]byte)) {
	const longestDelay = 400 * time.Millisecond
	return func(member uint64, message []byte, receive func([]byte)) {
		from := machineOf(member)
		n.mu.Lock()
		copies, delays := 1, []time.Duration(nil)
		if n.route(from, to).garbles > 0 {
			copies = pick(n.luck, 0, 1, 1, 1, 1, 2)
			if n.luck.IntN(4) == 0 {
				delays = append(delays, between(n.luck, 0, longestDelay))
			}
		}
		n.mu.Unlock()
		for _, delay := range delays {
			late := bytes.Clone(message)
			time.AfterFunc(delay, func() { receive(late) })
		}
		for range copies {
			receive(message)
		}
	}
}

// A listener implements net.Listener.
type listener struct {
	host     *host
	address  string
	arrivals chan net.Conn
	closed   chan struct{}
	close    func()
}

func (n *network) listen(h *host, address string) *listener {
	const backlog = 256
	l := &listener{host: h, address: address, arrivals: make(chan net.Conn, backlog), closed: make(chan struct{})}
	l.close = sync.OnceFunc(func() { close(l.closed) })
	n.mu.Lock()
	defer n.mu.Unlock()
	if !h.dead {
		n.listeners[address] = l
	}
	return l
}

func (l *listener) Addr() net.Addr { return loopback }

func (l *listener) Close() error {
	l.close()
	return nil
}

func (l *listener) Accept() (net.Conn, error) {
	select {
	case conn := <-l.arrivals:
		return conn, nil
	case <-l.closed:
		return nil, net.ErrClosed
	}
}

func (n *network) dialFromOutside(address string) (net.Conn, error) {
	return n.dial(context.Background(), &n.clients, address)
}

// dial waits while no answer could come.
func (n *network) dial(ctx context.Context, from *host, address string) (net.Conn, error) {
	const resend = 250 * time.Millisecond
	for {
		if conn, err := n.tryDial(from, address); conn != nil || err != nil {
			return conn, err
		}
		select {
		case <-time.After(resend):
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

func (n *network) tryDial(from *host, address string) (net.Conn, error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	l := n.listeners[address]
	if l == nil || from.dead {
		return nil, syscall.ECONNREFUSED
	}
	a, b := from.machine, l.host.machine
	if a != outside && (l.host.silent || n.route(a, b).cuts+n.route(b, a).cuts+n.paused[a] > 0) {
		return nil, nil
	}
	if l.host.dead || isClosed(l.closed) || len(l.arrivals) == cap(l.arrivals) {
		return nil, syscall.ECONNREFUSED
	}
	there, back := n.newPipe(from, l.host), n.newPipe(l.host, from)
	l.arrivals <- &conn{in: there, out: back}
	return &conn{in: back, out: there}, nil
}

func isClosed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}
