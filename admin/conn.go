package admin

import (
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"net/netip"
	"sync"

	"gridis/command"
	"gridis/internal/notify"
	"gridis/resp"
	"gridis/session"
	"gridis/session/outbox"
)

var errClosed = errors.New("the server closed the connection")

// A conn is an HTTP request as a client's connection, and its session's Transport. It lasts for that one
// request, so the port keeps no login, and a change to a user's password or rights holds at once.
type conn struct {
	client    *session.Session
	workspace *session.Workspace
	release   func() bool
	feeding   sync.WaitGroup
	wake      chan struct{}
	unread    []byte
	output    outbox.State
}

// connect logs in with the request's basic credentials, if it has any.
func (s *Server) connect(r *http.Request) (*conn, error) {
	remote, err := netip.ParseAddrPort(r.RemoteAddr)
	if err != nil {
		return nil, err
	}
	local := r.Context().Value(http.LocalAddrContextKey).(net.Addr)
	c := &conn{workspace: session.NewWorkspace(), wake: make(chan struct{}, 1)}
	if c.client, err = s.sessions.Connect(c, local, net.TCPAddrFromAddrPort(remote)); err != nil {
		return nil, err
	}
	c.release = context.AfterFunc(r.Context(), c.client.Kill)
	hello := []string{"HELLO", "3"}
	if user, password, given := r.BasicAuth(); given {
		hello = append(hello, "AUTH", user, password)
	}
	if err := c.must(append(hello, "SETNAME", "admin-port")...); err != nil {
		c.close()
		return nil, err
	}
	return c, nil
}

// send runs commands on another goroutine, since one with a long reply waits for it to be received.
func (c *conn) send(commands ...[]string) {
	var request resp.Writer
	for _, words := range commands {
		request.Strings(words...)
	}
	c.feeding.Wait()
	c.feeding.Go(func() {
		c.client.Feed(c.workspace, request.Bytes())
		c.client.Engine.Flush()
	})
}

// receive waits for a reply or a push. Output stays with the client until then, so the usual limits on it hold.
func (c *conn) receive() (resp.Value, error) {
	for {
		v, rest, err := resp.NextValue(c.unread)
		if !errors.Is(err, io.ErrUnexpectedEOF) {
			c.unread = rest
			return v, err
		}
		if c.output == outbox.Finished {
			return v, errClosed
		}
		<-c.wake
		c.output = c.client.Drain(func(p []byte) int {
			c.unread = append(c.unread, p...)
			return len(p)
		})
	}
}

// must runs a command for its effect, and returns its error reply as an error.
func (c *conn) must(words ...string) error {
	c.send(words)
	reply, err := c.receive()
	if reply.Type == resp.TypeError {
		return resp.Error(reply.Text)
	}
	return err
}

// permits checks a command as the engine would, and does not run it.
func (c *conn) permits(name string) error {
	request, err := c.client.Engine.Table.Resolve([][]byte{[]byte(name)})
	if err != nil {
		return err
	}
	c.feeding.Wait()
	return c.client.Permits(request)
}

func (c *conn) tenant() string { return c.client.Profile().Tenant.Name }

func (c *conn) close() {
	c.release()
	c.client.Kill()
	c.feeding.Wait()
	c.client.Close()
}

func (c *conn) Wake()             { notify.Send(c.wake) }
func (c *conn) Abort()            { c.Wake() }
func (*conn) TryWrite([]byte) int { return 0 }
func (*conn) Detach()             {}

// statusFor picks the HTTP status for a failure to connect, to log in or to be permitted.
func statusFor(err error) int {
	switch command.ReplyFor(err).Code() {
	case "NOAUTH", "WRONGPASS":
		return http.StatusUnauthorized
	case "NOPERM", "DENIED":
		return http.StatusForbidden
	}
	return http.StatusServiceUnavailable
}
