// Package node runs a Gridis server inside a Go program: alone, or as a member of a cluster.
// The gridis command is this package with flags and signals.
//
// A process may run any number of nodes. None changes what belongs to the process,
// such as signal handlers, GOMAXPROCS or slog's default logger. docs/embedding.md has more.
package node

import (
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"sync"
)

// version is replaced at link time in a release.
var version = "0.2.0-dev"

// Version is that of Gridis.
func Version() string { return version }

// Why a node has stopped, as Err tells it.
var (
	ErrClosed   = errors.New("the node was closed")
	ErrShutdown = errors.New("the node was told to shut down")
	ErrRemoved  = errors.New("the node was removed from its cluster")
	ErrBroken   = errors.New("the node's storage has failed")
)

// Node is a running server. It is safe for concurrent use.
type Node struct {
	addrs               []net.Addr
	adminAddr, joinAddr string
	memberID            uint64

	closing   chan struct{}
	beginStop func()          // closes closing, once
	shutdowns chan chan error // each carries the answer to a Shutdown

	done            chan struct{}
	reason, failure error // are set before done is closed
}

// Start returns a node that has loaded its data and is serving. With no options it
// keeps its data in memory only, and listens on a free port of 127.0.0.1.
//
// ctx bounds the start alone: loading, importing, and waiting to join a cluster.
// Once Start has returned, the node runs until Close, or until it stops by itself: see Done.
// A start that fails leaves nothing running or open.
func Start(ctx context.Context, options Options) (*Node, error) {
	l, err := options.launcher()
	if err != nil {
		return nil, err
	}
	return l.Start(ctx)
}

// supervise returns the Node of parts that have started, which from then on only its goroutine uses.
func supervise(p *parts) *Node {
	n := &Node{
		adminAddr: p.adminAddr(), joinAddr: p.joinAddr,
		closing: make(chan struct{}), shutdowns: make(chan chan error), done: make(chan struct{}),
	}
	n.beginStop = sync.OnceFunc(func() { close(n.closing) })
	for _, listener := range p.listeners {
		n.addrs = append(n.addrs, listener.Addr())
	}
	if p.member != nil {
		n.memberID = p.member.Self()
	}
	go func() {
		defer close(n.done)
		save, reason := n.awaitStop(p)
		n.beginStop()
		n.reason, n.failure = reason, p.close(p.drain(reason, save))
	}()
	return n
}

// awaitStop returns why to stop, and whether to save what the last clients have written.
func (n *Node) awaitStop(p *parts) (save bool, reason error) {
	var removed <-chan struct{}
	broken := p.engine.Broken()
	if p.member != nil {
		removed, broken = p.member.Removed(), p.member.Broken()
	}
	for {
		select {
		case <-n.closing:
			return true, ErrClosed
		case save = <-p.engine.ShutdownRequested():
			return save, ErrShutdown
		case <-removed:
			return false, ErrRemoved
		case <-broken:
			return false, ErrBroken
		case answer := <-n.shutdowns:
			err := p.engine.SaveForShutdown()
			answer <- err
			if err == nil {
				return true, ErrShutdown
			}
		}
	}
}

// Addr is where clients connect, as host:port. For a node with only a Unix socket, it is the socket's path.
func (n *Node) Addr() string { return n.addrs[0].String() }

// Addrs is all that the node listens on for clients: plain TCP, TLS, the Unix socket, and then cluster-client-port.
func (n *Node) Addrs() []net.Addr { return slices.Clone(n.addrs) }

// AdminAddr is the host:port of the admin port, or "" if there is none.
func (n *Node) AdminAddr() string { return n.adminAddr }

// JoinAddr is what another node gives as cluster-join to join this one's cluster, or "" if it is in none.
func (n *Node) JoinAddr() string { return n.joinAddr }

// MemberID is the node's number in its cluster, as GRID.REMOVE takes it, or 0 if it is in none.
func (n *Node) MemberID() uint64 { return n.memberID }

// Close stops the node, and returns once it has released all that it held. Before that, a single node saves what its
// settings say to keep, and a member hands over what it leads. Close stops the node even if the save fails.
//
// The error says what could not be stored. Close may be called again, or after the node has stopped by itself, and gives the same result.
func (n *Node) Close() error {
	n.beginStop()
	<-n.done
	return n.failure
}

// Shutdown asks the node to stop as the command SHUTDOWN does: if stopping needs a snapshot that cannot
// be written, it returns the error and the node goes on serving. Otherwise the node begins to stop, and Close waits for that.
func (n *Node) Shutdown() error {
	answer := make(chan error, 1)
	select {
	case n.shutdowns <- answer:
		return <-answer
	case <-n.closing:
		return nil
	}
}

// Done is closed once the node has stopped and released all that it held, for whatever reason. Err then says which.
func (n *Node) Done() <-chan struct{} { return n.done }

// Err is nil until Done is closed. Then it is ErrClosed, ErrShutdown, ErrRemoved or ErrBroken, wrapped together with Close's error if there is one.
func (n *Node) Err() error {
	select {
	case <-n.done:
	default:
		return nil
	}
	if n.failure != nil {
		return fmt.Errorf("%w: %w", n.reason, n.failure)
	}
	return n.reason
}
