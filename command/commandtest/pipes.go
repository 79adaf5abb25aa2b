package commandtest

import (
	"net"
	"sync/atomic"
)

// Pipes is a net.Listener whose connections seem to come from this machine.
type Pipes struct {
	conns  chan net.Conn
	closed chan struct{}
	dialed atomic.Int32
}

// NewPipes returns one that is open.
func NewPipes() *Pipes { return &Pipes{conns: make(chan net.Conn), closed: make(chan struct{})} }

type pipe struct {
	net.Conn
	port int
}

func loopback(port int) net.Addr { return &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1), Port: port} }

func (p pipe) LocalAddr() net.Addr  { return loopback(6379) }
func (p pipe) RemoteAddr() net.Addr { return loopback(p.port) }

// Addr implements net.Listener.
func (l *Pipes) Addr() net.Addr { return loopback(6379) }

// Close implements net.Listener.
func (l *Pipes) Close() error {
	close(l.closed)
	return nil
}

// Accept implements net.Listener.
func (l *Pipes) Accept() (net.Conn, error) {
	select {
	case conn := <-l.conns:
		return conn, nil
	case <-l.closed:
		return nil, net.ErrClosed
	}
}

// Dial fails once the listener is closed.
func (l *Pipes) Dial() (net.Conn, error) {
	near, far := net.Pipe()
	select {
	case l.conns <- pipe{far, 50000 + int(l.dialed.Add(1))}:
		return near, nil
	case <-l.closed:
		return nil, net.ErrClosed
	}
}
