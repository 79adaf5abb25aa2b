// Package remote is a client's connection to a Redis, a Valkey or a Gridis: as much of one as replication and backups need.
package remote

import (
	"bufio"
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"sync"
	"time"

	"gridis/resp"
)

// Conn speaks RESP2. One goroutine may read it while others send.
type Conn struct {
	// Reader is for what comes that is no reply.
	*bufio.Reader
	// Timeout, unless 0, is how long a read or a write may make no progress.
	Timeout time.Duration

	conn    net.Conn
	sending sync.Mutex
}

// Dial connects and logs in. ctx bounds only that.
func Dial(ctx context.Context, e Endpoint, files Files, timeout time.Duration) (_ *Conn, err error) {
	c, dialer := &Conn{Timeout: timeout}, &net.Dialer{Timeout: min(timeout, 10*time.Second)}
	dial := dialer.DialContext
	if e.TLS {
		config, err := files.config(e.Address)
		if err != nil {
			return nil, err
		}
		dial = (&tls.Dialer{NetDialer: dialer, Config: config}).DialContext
	}
	if c.conn, err = dial(ctx, "tcp", e.Address); err != nil {
		return nil, err
	}
	c.Reader = bufio.NewReaderSize(timedReader{c}, 64<<10)
	defer c.Within(ctx)()
	switch {
	case e.User != "":
		_, err = c.Do("AUTH", e.User, e.Password)
	case e.Password != "":
		_, err = c.Do("AUTH", e.Password)
	}
	if err != nil {
		c.Close()
		return nil, fmt.Errorf("logging in: %w", err)
	}
	return c, nil
}

// Within closes the connection if ctx ends before release.
func (c *Conn) Within(ctx context.Context) (release func() bool) {
	return context.AfterFunc(ctx, c.Close)
}

// Close also fails whatever is reading or writing. Any goroutine may call it.
func (c *Conn) Close() { _ = c.conn.Close() }

func (c *Conn) deadline() time.Time {
	if c.Timeout == 0 {
		return time.Time{}
	}
	return time.Now().Add(c.Timeout)
}

// errClosed is what a read gives where a file would give io.EOF.
var errClosed = errors.New("the server has closed the connection")

type timedReader struct{ *Conn }

func (r timedReader) Read(p []byte) (int, error) {
	_ = r.conn.SetReadDeadline(r.deadline()) // on a closed connection the read fails too
	n, err := r.conn.Read(p)
	if err == io.EOF {
		err = errClosed
	}
	return n, err
}

// Write implements io.Writer.
func (c *Conn) Write(p []byte) (int, error) {
	c.sending.Lock()
	defer c.sending.Unlock()
	_ = c.conn.SetWriteDeadline(c.deadline())
	return c.conn.Write(p)
}

// Send sends a command.
func (c *Conn) Send(words ...string) error {
	var request resp.Writer
	request.Strings(words...)
	_, err := c.Write(request.Bytes())
	return err
}

// Do sends a command and reads its reply.
func (c *Conn) Do(words ...string) (resp.Value, error) {
	if err := c.Send(words...); err != nil {
		return resp.Value{}, err
	}
	return c.Receive()
}

// Line reads the next line that is not empty, without its end. A master sends empty ones to show that it is alive.
func (c *Conn) Line() (line []byte, err error) {
	for len(line) == 0 && err == nil {
		line, err = c.ReadSlice('\n')
		line = bytes.TrimRight(line, "\r\n")
	}
	if err == nil && resp.Type(line[0]) == resp.TypeError {
		return nil, resp.Error(line[1:])
	}
	return bytes.Clone(line), err
}

// Receive reads a reply. An error reply is a resp.Error.
func (c *Conn) Receive() (resp.Value, error) { return c.receive(0) }

func (c *Conn) receive(depth int) (v resp.Value, err error) {
	const maxDepth, maxItems, maxBytes = 8, 1 << 10, 1 << 30
	line, err := c.Line()
	if err != nil {
		return v, err
	}
	n, isNumber := resp.ParseInt(line[1:])
	v.Type, v.Text, v.N = resp.Type(line[0]), line[1:], n
	switch {
	case v.Type == resp.TypeStatus, isNumber && (v.Type == resp.TypeInteger || v.N < 0):
	case isNumber && v.Type == resp.TypeBulk && v.N <= maxBytes:
		var text bytes.Buffer // it grows as the bytes come
		if _, err = io.CopyN(&text, c, v.N+2); err == nil {
			v.Text = text.Bytes()[:v.N]
		}
	case isNumber && v.Type == resp.TypeArray && v.N <= maxItems && depth < maxDepth:
		v.Items = make([]resp.Value, v.N)
		for i := 0; i < len(v.Items) && err == nil; i++ {
			v.Items[i], err = c.receive(depth + 1)
		}
	default:
		err = fmt.Errorf("the server does not speak Redis's protocol: it sent %.40q", line)
	}
	return v, err
}
