package sweep_test

import (
	"regexp"
	"testing/synctest"
	"time"

	"gridis/command/commandtest"
	"gridis/resp"
)

// patience is how long, on the fake clock, a reply may take.
const patience = 5 * time.Second

// A client is a connection that is always being read, so that a test can ask what has come without letting time pass.
type client struct {
	conn          *commandtest.Conn
	replies       chan resp.Value
	invalidations chan resp.Value
}

func connect(s *commandtest.Server) *client {
	const room = 256
	c := &client{s.Connect(), make(chan resp.Value, room), make(chan resp.Value, room)}
	go c.read()
	return c
}

func (c *client) read() {
	defer close(c.replies)
	for {
		v, err := c.conn.ReceiveWithin(24 * time.Hour)
		switch {
		case err != nil:
			return
		case v.Type == resp.TypePush && string(v.Items[0].Text) == "invalidate":
			c.invalidations <- v.Items[1]
		default:
			c.replies <- v
		}
	}
}

func (c *client) close() { _ = c.conn.Close() }

// send writes commands all at once. If the server has closed the connection, receive says so.
func (c *client) send(commands ...[]string) {
	var w resp.Writer
	for _, words := range commands {
		w.Strings(words...)
	}
	_, _ = c.conn.Write(w.Bytes())
}

func (c *client) receive() resp.Value {
	select {
	case v, open := <-c.replies:
		if !open {
			return status("(closed)")
		}
		return v
	case <-time.After(patience):
		return status("(no reply)")
	}
}

func (c *client) do(words ...string) resp.Value {
	c.send(words)
	return c.receive()
}

// arrived takes what is in a channel once the servers have nothing left to do.
func arrived(from chan resp.Value) (all []resp.Value) {
	synctest.Wait()
	for len(from) > 0 {
		all = append(all, <-from)
	}
	return all
}

func status(text string) resp.Value {
	return resp.Value{Token: resp.Token{Type: resp.TypeStatus, Text: []byte(text)}}
}

func failure(text string) resp.Value {
	return resp.Value{Token: resp.Token{Type: resp.TypeError, Text: []byte(text)}}
}

// errorCode begins a rendered error, and not a negative number.
var errorCode = regexp.MustCompile(`^-[A-Z]`)

func isError(rendered string) bool { return errorCode.MatchString(rendered) }
