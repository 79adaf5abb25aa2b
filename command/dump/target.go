package dump

import (
	"bufio"
	"fmt"
	"net"
	"slices"
	"strings"
	"time"

	"gridis/command"
	"gridis/resp"
)

// target is the server that a MIGRATE sends keys to.
type target struct {
	call    *command.Call
	conn    net.Conn
	replies *bufio.Reader
	timeout time.Duration // for each step, not for the whole
	broken  bool
}

func dial(c *command.Call, address string, timeout time.Duration) (*target, error) {
	var conn net.Conn
	var err error
	c.Aside(func() { conn, err = net.DialTimeout("tcp", address, timeout) })
	if err != nil {
		return nil, ioError("connecting to", err)
	}
	return &target{call: c, conn: conn, replies: bufio.NewReader(conn), timeout: timeout}, nil
}

func ioError(doing string, cause error) error {
	return resp.Error(fmt.Sprintf("IOERR error or timeout %s target instance: %v", doing, cause))
}

// ask sends a command whose reply is a status, or an error.
func (t *target) ask(words ...string) (err error) {
	var request resp.Writer
	request.Strings(words...)
	var reply string
	t.call.Aside(func() { reply, err = t.exchange(request.Bytes()) })
	t.broken = err != nil
	if t.broken || strings.HasPrefix(reply, "+") {
		return err
	}
	return resp.Error("ERR Target instance replied with error: " + strings.TrimSpace(strings.TrimPrefix(reply, "-")))
}

func (t *target) exchange(request []byte) (reply string, err error) {
	const stepBytes = 64 << 10
	for part := range slices.Chunk(request, stepBytes) {
		_ = t.conn.SetDeadline(time.Now().Add(t.timeout)) // on a closed connection the write fails too
		if _, err := t.conn.Write(part); err != nil {
			return "", ioError("writing to", err)
		}
	}
	line, err := t.replies.ReadSlice('\n')
	if err != nil {
		return "", ioError("reading from", err)
	}
	return string(line), nil
}
