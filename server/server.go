// Package server connects sockets to clients of a command.Engine.
//
// On Linux, a few epoll loops serve all plain sockets. Everywhere else, each
// connection has goroutines of its own.
package server

import (
	"errors"
	"fmt"
	"log/slog"
	"net"
	"strconv"
	"strings"
	"sync"
	"time"

	"gridis/command"
	"gridis/resp"
)

// Options configures a Server.
type Options struct {
	// Hosts are addresses as Redis's bind has them: * and ::* are all, and a leading - makes one optional.
	Hosts []string
	// Port 0 picks a free port.
	Port int
	// Loops is the number of event loops. With 0, or off Linux, each connection gets goroutines.
	Loops int
}

// Server accepts connections.
type Server struct {
	engine    *command.Engine
	listeners []net.Listener
	loops     *loops // nil if there are none

	accepting, serving sync.WaitGroup
}

// Listen binds the addresses. Connections wait until Serve.
func Listen(options Options) (*Server, error) {
	s := new(Server)
	for _, host := range options.Hosts {
		host, optional := strings.CutPrefix(host, "-")
		listener, err := listen(host, options.Port)
		if err != nil && optional {
			continue
		}
		if err != nil {
			s.closeListeners()
			return nil, err
		}
		s.listeners = append(s.listeners, listener)
		options.Port = listener.Addr().(*net.TCPAddr).Port
	}
	if len(s.listeners) == 0 {
		return nil, fmt.Errorf("no address to listen on among %q", options.Hosts)
	}
	var err error
	if s.loops, err = startLoops(options.Loops); err != nil {
		s.closeListeners()
		return nil, err
	}
	return s, nil
}

func listen(host string, port int) (net.Listener, error) {
	// Naming the family keeps the two wildcards from claiming each other's addresses.
	network := "tcp4"
	if strings.Contains(host, ":") {
		network = "tcp6"
	}
	if host == "*" || host == "::*" {
		host = ""
	}
	return net.Listen(network, net.JoinHostPort(host, strconv.Itoa(port)))
}

// Addresses are those that the server listens on.
func (s *Server) Addresses() (addresses []*net.TCPAddr) {
	for _, listener := range s.listeners {
		addresses = append(addresses, listener.Addr().(*net.TCPAddr))
	}
	return addresses
}

// Serve starts to accept connections, and returns.
func (s *Server) Serve(engine *command.Engine) {
	s.engine = engine
	for _, listener := range s.listeners {
		s.accepting.Go(func() { s.accept(listener) })
	}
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
			slog.Warn("cannot accept a connection", "error", err)
			time.Sleep(100 * time.Millisecond)
		}
	}
}

// A link serves one connection.
type link interface {
	command.Transport
	// start begins to serve, and calls done once the client and the socket are closed.
	start(client *command.Client, done func())
	// refuse sends a few last words in place of start.
	refuse(reply []byte)
}

func (s *Server) adopt(conn net.Conn) error {
	local, remote := conn.LocalAddr(), conn.RemoteAddr()
	l, err := s.loops.link(conn)
	if err != nil {
		return err
	}
	client, refusal := s.engine.Connect(l, local, remote)
	if refusal != nil {
		var w resp.Writer
		w.Error(string(command.ReplyFor(refusal)))
		l.refuse(w.Bytes())
	} else {
		s.serving.Add(1)
		l.start(client, s.serving.Done)
	}
	return nil
}

// Close stops accepting, gives clients a moment to read the replies that they
// are owed, and returns once every connection is closed.
func (s *Server) Close() {
	const grace = time.Second
	s.closeListeners()
	s.accepting.Wait()
	clients := s.engine.Clients()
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

func (s *Server) closeListeners() {
	for _, listener := range s.listeners {
		_ = listener.Close()
	}
}
