package node

import (
	"net"
	"sync"
	"sync/atomic"
)

// lend returns listeners that can be closed while the real ones stay open, so that no connection is refused in between.
// It replaces each real one by a lender, to be used once the loan is closed.
func lend(listeners []net.Listener) (loans []net.Listener) {
	for i, listener := range listeners {
		l, ended := &lender{Listener: listener}, make(chan struct{})
		listeners[i], loans = l, append(loans, loan{l, ended, sync.OnceFunc(func() { close(ended) })})
	}
	return loans
}

// A lender takes over the Accept that was under way when its loan was closed.
type lender struct {
	net.Listener
	pending atomic.Pointer[chan accepted]
}

type accepted struct {
	conn net.Conn
	err  error
}

func (l *lender) Accept() (net.Conn, error) {
	if pending := l.pending.Swap(nil); pending != nil {
		a := <-*pending
		return a.conn, a.err
	}
	return l.Listener.Accept()
}

func (l *lender) Close() error {
	err := l.Listener.Close()
	if pending := l.pending.Swap(nil); pending != nil {
		if a := <-*pending; a.err == nil {
			_ = a.conn.Close()
		}
	}
	return err
}

type loan struct {
	*lender
	ended chan struct{}
	end   func()
}

func (l loan) Accept() (net.Conn, error) {
	result := make(chan accepted, 1)
	go func() {
		conn, err := l.Listener.Accept()
		result <- accepted{conn, err}
	}()
	select {
	case a := <-result:
		return a.conn, a.err
	case <-l.ended:
		l.pending.Store(&result)
		return nil, net.ErrClosed
	}
}

func (l loan) Close() error {
	l.end()
	return nil
}
