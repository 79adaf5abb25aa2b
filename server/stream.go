package server

import (
	"crypto/tls"
	"errors"
	"net"
	"os"
	"sync"
	"time"

	"gridis/internal/notify"
	"gridis/session"
	"gridis/session/outbox"
)

const (
	streamReadBytes = 16 << 10
	// A client that waits is read this far ahead, to notice it hanging up.
	maxReadAheadBytes = 64 << 20
)

var workspaces = sync.Pool{New: func() any { return session.NewWorkspace() }}

// stream is the portable link: one goroutine reads and runs commands, and
// another writes, so a client that sends all before it reads cannot deadlock.
type stream struct {
	conn   net.Conn
	client *session.Session
	wake   chan struct{}
	// readAhead, while a Feed that has detached lasts, will carry what was read meanwhile.
	readAhead chan []byte
}

func newStream(conn net.Conn) *stream { return &stream{conn: conn, wake: make(chan struct{}, 1)} }

func (s *stream) start(client *session.Session, done func()) {
	s.client = client
	go func() {
		var writer sync.WaitGroup
		writer.Go(s.writeAll)
		if secure, isTLS := s.conn.(*tls.Conn); isTLS {
			handshake(secure, client.Engine.Logger)
		}
		s.readAll()
		writer.Wait()
		client.Close()
		done()
	}()
}

func (s *stream) refuse(reply []byte) {
	_ = s.conn.SetDeadline(time.Now().Add(time.Second))
	_, _ = s.conn.Write(reply)
	_ = s.conn.Close()
}

func (s *stream) readAll() {
	buffer := make([]byte, streamReadBytes)
	for {
		n, err := s.conn.Read(buffer)
		for data := buffer[:n]; len(data) > 0; data = s.endReadAhead() {
			w := workspaces.Get().(*session.Workspace)
			s.client.Feed(w, data)
			workspaces.Put(w)
			s.client.Engine.Flush()
		}
		if err != nil {
			s.client.EndOfInput()
			return
		}
	}
}

func (s *stream) writeAll() {
	defer s.conn.Close()
	write := func(p []byte) int {
		n, _ := s.conn.Write(p)
		return n
	}
	for range s.wake {
		// Write waits, so it falls short only if the connection is broken.
		if s.client.Drain(write) != outbox.Drained {
			s.client.Kill()
			return
		}
	}
}

// TryWrite leaves everything to the writer, since a net.Conn cannot write without waiting.
func (s *stream) TryWrite([]byte) int { return 0 }

func (s *stream) Wake() {
	notify.Send(s.wake)
}

func (s *stream) Abort() {
	if secure, isTLS := s.conn.(*tls.Conn); isTLS {
		_ = secure.NetConn().Close() // its own Close would wait to say goodbye
	}
	_ = s.conn.SetWriteDeadline(time.Unix(1, 0))
	s.Wake()
}

func (s *stream) Detach() {
	result := make(chan []byte)
	s.readAhead = result
	go func() {
		var data []byte
		for len(data) < maxReadAheadBytes && s.client.HoldReadAhead(2*len(data)) {
			var piece [512]byte
			n, err := s.conn.Read(piece[:])
			data = append(data, piece[:n]...)
			if err != nil {
				if !errors.Is(err, os.ErrDeadlineExceeded) {
					s.client.Hangup()
				}
				break
			}
		}
		result <- data
	}()
}

func (s *stream) endReadAhead() []byte {
	if s.readAhead == nil {
		return nil
	}
	_ = s.conn.SetReadDeadline(time.Unix(1, 0))
	data := <-s.readAhead
	_ = s.conn.SetReadDeadline(time.Time{})
	s.readAhead = nil
	s.client.HoldReadAhead(0)
	return data
}
