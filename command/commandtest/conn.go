package commandtest

import (
	"errors"
	"io"
	"net"
	"os"
	"slices"
	"testing"
	"time"

	"gridis/resp"
)

// patience is how long a reply that is due may take.
const patience = 30 * time.Second

// Conn is a connection, for one goroutine at a time. A fault fails the test.
type Conn struct {
	net.Conn
	t      testing.TB
	unread []byte
}

// Connect opens a connection, which is closed when the test ends.
func (s *Server) Connect() *Conn {
	s.t.Helper()
	conn, err := s.dial()
	if err != nil {
		s.t.Fatal(err)
	}
	s.t.Cleanup(func() { _ = conn.Close() })
	return &Conn{Conn: conn, t: s.t}
}

// Send sends a command, and does not wait for its reply.
func (c *Conn) Send(words ...string) {
	c.t.Helper()
	var w resp.Writer
	w.Strings(words...)
	if _, err := c.Write(w.Bytes()); err != nil {
		c.t.Fatalf("sending %s: %v", words[0], err)
	}
}

// Receive waits for the next reply or push.
func (c *Conn) Receive() resp.Value {
	c.t.Helper()
	v, err := c.ReceiveWithin(patience)
	if err != nil {
		c.t.Fatalf("awaiting a reply: %v", err)
	}
	return v
}

// ReceiveWithin fails with os.ErrDeadlineExceeded if nothing comes, and with io.EOF once the connection is closed.
func (c *Conn) ReceiveWithin(wait time.Duration) (resp.Value, error) {
	_ = c.SetReadDeadline(time.Now().Add(wait))
	for {
		v, rest, err := resp.NextValue(c.unread)
		if !errors.Is(err, io.ErrUnexpectedEOF) {
			c.unread = rest
			return v, err
		}
		if len(c.unread) == cap(c.unread) {
			c.unread = slices.Grow(c.unread, max(len(c.unread), 64<<10))
		}
		n, err := c.Read(c.unread[len(c.unread):cap(c.unread)])
		c.unread = c.unread[:len(c.unread)+n]
		if errors.Is(err, os.ErrDeadlineExceeded) {
			return v, err
		} else if err != nil {
			return v, io.EOF
		}
	}
}

// Do sends a command and returns its reply.
func (c *Conn) Do(words ...string) resp.Value {
	c.t.Helper()
	c.Send(words...)
	return c.Receive()
}

// Expect sends a line as typed into redis-cli, and checks that Render of the reply Matches.
func (c *Conn) Expect(line, want string) {
	c.t.Helper()
	if got := Render(c.Do(Split(c.t, line)...)); !Matches(want, got) {
		c.t.Fatalf("%s\n got: %s\nwant: %s", line, got, want)
	}
}

// Split splits a line as redis-cli does.
func Split(t testing.TB, line string) (words []string) {
	t.Helper()
	split, balanced := resp.AppendWords(nil, []byte(line))
	if !balanced {
		t.Fatalf("unbalanced quotes in %s", line)
	}
	for _, word := range split {
		words = append(words, string(word))
	}
	return words
}
