package simulation

import (
	"bytes"
	"io"
	"net"
	"os"
	"syscall"
	"time"

	"gridis/internal/notify"
)

// A pipe is one direction of a connection. Its buffer has no bound.
type pipe struct {
	net      *network
	from, to *host
	route    *route
	changed  chan struct{} // wakes its reader

	segments []segment
	deadline time.Time // of its reader
	wakeAt   time.Time // when its reader will look again by itself, or zero for never
	timer    *time.Timer
	ended    bool // by its writer
	closed   bool // by its reader
	broken   bool
}

type segment struct {
	data    []byte // nil for the end
	arrives time.Time
}

// newPipe needs the mutex.
func (n *network) newPipe(from, to *host) *pipe {
	p := &pipe{net: n, from: from, to: to, route: n.route(from.machine, to.machine), changed: make(chan struct{}, 1)}
	n.pipes[p] = struct{}{}
	return p
}

// send needs the mutex.
func (p *pipe) send(data []byte) {
	if p.ended || p.closed {
		return
	}
	arrives := time.Now()
	if p.from.machine != outside && p.to.machine != outside {
		arrives = arrives.Add(p.net.latency + p.route.delay)
	}
	p.segments, p.ended = append(p.segments, segment{data, arrives}), data == nil
	if len(p.segments) == 1 {
		p.wakeBy(arrives)
	}
}

// wakeBy has the reader look again no later than at a time. It needs the mutex.
func (p *pipe) wakeBy(at time.Time) {
	now := time.Now()
	switch {
	case at.IsZero():
	case !at.After(now):
		notify.Send(p.changed)
	case p.wakeAt.After(now) && !p.wakeAt.After(at):
	case p.timer == nil:
		p.wakeAt, p.timer = at, time.NewTimer(at.Sub(now))
		notify.Send(p.changed) // the reader is not yet waiting for this timer
	default:
		p.wakeAt = at
		p.timer.Reset(at.Sub(now))
	}
}

// tryRead returns 0 and nil if the reader must wait. It needs the mutex.
func (p *pipe) tryRead(b []byte) (n int, err error) {
	now := time.Now()
	switch {
	case p.closed || p.to.dead:
		return 0, net.ErrClosed
	case p.net.paused[p.to.machine] > 0:
		return 0, nil
	case p.broken:
		return 0, syscall.ECONNRESET
	}
	for p.route.cuts == 0 && len(p.segments) > 0 && n < len(b) {
		s := &p.segments[0]
		if s.arrives.After(now) {
			p.wakeBy(s.arrives)
			break
		}
		if s.data == nil && n == 0 {
			return 0, io.EOF
		} else if s.data == nil {
			break
		}
		copied := copy(b[n:], s.data)
		n, s.data = n+copied, s.data[copied:]
		if len(s.data) == 0 {
			p.segments = p.segments[1:]
		}
	}
	if n > 0 {
		return n, nil
	}
	if !p.deadline.IsZero() && !p.deadline.After(now) {
		return 0, os.ErrDeadlineExceeded
	}
	p.wakeBy(p.deadline)
	return 0, nil
}

// A conn implements net.Conn, for one reader at a time.
type conn struct{ in, out *pipe }

func (c *conn) Read(b []byte) (int, error) {
	for p := c.in; len(b) > 0; {
		var alarm <-chan time.Time
		p.net.mu.Lock()
		n, err := p.tryRead(b)
		if p.timer != nil {
			alarm = p.timer.C
		}
		p.net.mu.Unlock()
		if n > 0 || err != nil {
			return n, err
		}
		select {
		case <-p.changed:
		case <-alarm:
		}
	}
	return 0, nil
}

func (c *conn) Write(b []byte) (int, error) {
	p := c.out
	p.net.mu.Lock()
	defer p.net.mu.Unlock()
	for p.net.paused[p.from.machine] > 0 && !p.from.dead && !p.ended {
		p.net.mu.Unlock()
		time.Sleep(10 * time.Millisecond)
		p.net.mu.Lock()
	}
	switch {
	case p.ended || p.from.dead:
		return 0, net.ErrClosed
	case p.broken:
		return 0, syscall.ECONNRESET
	case len(b) > 0:
		p.send(bytes.Clone(b))
	}
	return len(b), nil
}

func (c *conn) Close() error {
	n := c.in.net
	n.mu.Lock()
	defer n.mu.Unlock()
	if !c.out.from.dead {
		c.out.send(nil)
	}
	c.in.closed, c.in.segments = true, nil
	notify.Send(c.in.changed)
	delete(n.pipes, c.in)
	return nil
}

func (c *conn) SetDeadline(t time.Time) error { return c.SetReadDeadline(t) }

// SetWriteDeadline has nothing to do, since only a pause makes a write wait.
func (*conn) SetWriteDeadline(time.Time) error { return nil }

func (c *conn) SetReadDeadline(t time.Time) error {
	c.in.net.mu.Lock()
	defer c.in.net.mu.Unlock()
	c.in.deadline = t
	c.in.wakeBy(t)
	return nil
}

// loopback is the address that the servers see, of themselves and of their clients.
var loopback = &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1), Port: 6379}

func (*conn) LocalAddr() net.Addr  { return loopback }
func (*conn) RemoteAddr() net.Addr { return loopback }
