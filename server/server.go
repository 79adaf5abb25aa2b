// Package server connects sockets to sessions.
//
// On Linux, a few epoll loops serve all plain sockets. Everywhere else, and
// under TLS, each connection has goroutines of its own.
package server

import (
	"errors"
	"net"
	"sync"
	"time"

	"gridis/command"
	"gridis/resp"
	"gridis/session"
)

// Server accepts connections.
type Server struct {
	sessions  *session.Registry
	listeners []net.Listener
	loops     *loops
	quit      chan struct{}
	refusals  chan struct{} // a token for each that is under way

	accepting, serving sync.WaitGroup
}

// Serve starts to accept connections. With no event loops, or off Linux, each gets goroutines.
func Serve(sessions *session.Registry, listeners []net.Listener, eventLoops int) (*Server, error) {
	loops, err := startLoops(eventLoops, sessions.Engine.Flush)
	if err != nil {
		return nil, err
	}
	s := &Server{sessions: sessions, listeners: listeners, loops: loops, quit: make(chan struct{}), refusals: make(chan struct{}, maxRefusals)}
	sessions.Engine.LoopWork.Store(new(loops.work))
	s.accepting.Go(s.closeIdle)
	for _, listener := range listeners {
		s.accepting.Go(func() { s.accept(listener) })
	}
	return s, nil
}

func (s *Server) accept(listener net.Listener) {
	for {
		conn, err := listener.Accept()
		if errors.Is(err, net.ErrClosed) {
			return
		}
		if err == nil {
			err = s.adopt(conn)
		}
		if err != nil {
			// Most likely out of file descriptors, which trying again at once will not cure.
			s.sessions.Engine.Logger.Warn("cannot accept a connection", "error", err)
			time.Sleep(100 * time.Millisecond)
		}
	}
}

// A link serves one connection.
type link interface {
	session.Transport
	// start begins to serve, and calls done once the client and the socket are closed.
	start(client *session.Session, done func())
	// refuse sends a few last words in place of start, and returns once the socket is closed.
	refuse(reply []byte)
}

func (s *Server) adopt(conn net.Conn) error {
	local, remote := addresses(conn)
	keepAlive(conn, time.Duration(s.sessions.Engine.Settings().KeepAliveSeconds)*time.Second)
	l, err := s.loops.link(conn)
	if err != nil {
		return err
	}
	client, refusal := s.sessions.Connect(l, local, remote)
	if refusal != nil {
		var w resp.Writer
		w.Error(string(command.ReplyFor(refusal)))
		s.refuse(l, w.Bytes())
	} else {
		s.serving.Add(1)
		l.start(client, s.serving.Done)
	}
	return nil
}

// maxRefusals bounds the descriptors of clients that are being turned away, which under TLS takes a handshake.
const maxRefusals = 8

// refuse waits for a turn, so further connections stay in the listener's backlog, where they hold no descriptor.
func (s *Server) refuse(l link, reply []byte) {
	s.refusals <- struct{}{}
	s.serving.Go(func() {
		l.refuse(reply)
		<-s.refusals
	})
}

// Close stops accepting, gives clients a moment to read the replies that they
// are owed, and returns once every connection is closed.
func (s *Server) Close() {
	const grace = time.Second
	closeAll(s.listeners)
	close(s.quit)
	s.accepting.Wait()
	clients := s.sessions.All()
	for _, client := range clients {
		client.EndOfInput()
	}
	impatience := time.AfterFunc(grace, func() {
		for _, client := range clients {
			client.Kill()
		}
	})
	s.serving.Wait()
	impatience.Stop()
	s.loops.stop()
}
