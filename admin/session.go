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
	"gridis/resp"
)

var errClosed = errors.New("the server closed the connection")

// A session is an ordinary client of the engine, and its own command.Transport. It lasts for one
// request, so the port keeps no login, and a change to a user's password or rights holds at once.
type session struct {
	client    *command.Client
	workspace *command.Workspace
	release   func() bool
	feeding   sync.WaitGroup
	wake      chan struct{}
	unread    []byte
	output    command.Output
}

// connect logs in with the request's basic credentials, if it has any.
func (s *Server) connect(r *http.Request) (_ *session, err error) {
	remote, err := netip.ParseAddrPort(r.RemoteAddr)
	if err != nil {
		return nil, err
	}
	local := r.Context().Value(http.LocalAddrContextKey).(net.Addr)
	ss := &session{workspace: command.NewWorkspace(), wake: make(chan struct{}, 1)}
	if ss.client, err = s.engine.Connect(ss, local, net.TCPAddrFromAddrPort(remote)); err != nil {
		return nil, err
	}
	ss.release = context.AfterFunc(r.Context(), ss.client.Kill)
	hello := []string{"HELLO", "3"}
	if user, password, given := r.BasicAuth(); given {
		hello = append(hello, "AUTH", user, password)
	}
	if err := ss.must(append(hello, "SETNAME", "admin-port")...); err != nil {
		ss.close()
		return nil, err
	}
	return ss, nil
}

// send runs commands on another goroutine, since one with a long reply waits for it to be received.
func (ss *session) send(commands ...[]string) {
	var request resp.Writer
	for _, words := range commands {
		request.Strings(words...)
	}
	ss.feeding.Wait()
	ss.feeding.Go(func() {
		ss.client.Feed(ss.workspace, request.Bytes())
		ss.client.Engine().Flush()
	})
}

// receive waits for a reply or a push. Output stays with the client until then, so the usual limits on it hold.
func (ss *session) receive() (resp.Value, error) {
	for {
		v, rest, err := resp.NextValue(ss.unread)
		if !errors.Is(err, io.ErrUnexpectedEOF) {
			ss.unread = rest
			return v, err
		}
		if ss.output == command.Finished {
			return v, errClosed
		}
		<-ss.wake
		ss.output = ss.client.Drain(func(p []byte) int {
			ss.unread = append(ss.unread, p...)
			return len(p)
		})
	}
}

// must runs a command for its effect, and returns its error reply as an error.
func (ss *session) must(words ...string) error {
	ss.send(words)
	reply, err := ss.receive()
	if reply.Type == resp.TypeError {
		return resp.Error(reply.Text)
	}
	return err
}

// permits checks a command as the pipeline would, and does not run it.
func (ss *session) permits(name string) error {
	request, err := ss.client.Engine().Table.Resolve([][]byte{[]byte(name)})
	if err != nil {
		return err
	}
	ss.feeding.Wait()
	return ss.client.Permits(request)
}

func (ss *session) tenant() string { return ss.client.Profile().Tenant.Name }

func (ss *session) close() {
	ss.release()
	ss.client.Kill()
	ss.feeding.Wait()
	ss.client.Close()
}

func (ss *session) Wake() {
	select {
	case ss.wake <- struct{}{}:
	default:
	}
}

func (ss *session) Abort()           { ss.Wake() }
func (*session) TryWrite([]byte) int { return 0 }
func (*session) HandOver()           {}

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
