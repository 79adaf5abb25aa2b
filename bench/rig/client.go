//go:build linux

package rig

import (
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"strings"
	"time"

	"gridis/resp"
)

// Client is a plain connection, for setting up and for asking.
type Client struct {
	conn   net.Conn
	output resp.Writer
	input  []byte
}

// Dial connects to a port of this machine.
func Dial(port int) (*Client, error) {
	conn, err := net.Dial("tcp", address(port))
	return &Client{conn: conn}, err
}

func address(port int) string { return fmt.Sprint("127.0.0.1:", port) }

// Close ends the connection, and any Receive that waits on it.
func (c *Client) Close() { _ = c.conn.Close() }

// Queue adds a command to those that the next Flush or Receive sends.
func (c *Client) Queue(words ...string) { c.output.Strings(words...) }

// Flush sends the queued commands.
func (c *Client) Flush() (err error) {
	if c.output.Len() > 0 {
		_, err = c.conn.Write(c.output.Bytes())
		c.output.Truncate(0)
	}
	return err
}

// Receive returns the next reply. An error reply is a resp.Error.
func (c *Client) Receive() (resp.Value, error) {
	if err := c.Flush(); err != nil {
		return resp.Value{}, err
	}
	for {
		reply, rest, err := resp.NextValue(c.input)
		c.input = rest
		if reply.Type == resp.TypeError {
			return reply, resp.Error(reply.Text)
		}
		if !errors.Is(err, io.ErrUnexpectedEOF) {
			return reply, err
		}
		if len(c.input) == cap(c.input) {
			c.input = slices.Grow(c.input, max(len(c.input), 256<<10))
		}
		_ = c.conn.SetReadDeadline(time.Now().Add(patience))
		n, err := c.conn.Read(c.input[len(c.input):cap(c.input)])
		c.input = c.input[:len(c.input)+n]
		if err != nil {
			return reply, err
		}
	}
}

// Do sends a command and returns its reply.
func (c *Client) Do(words ...string) (resp.Value, error) {
	c.Queue(words...)
	reply, err := c.Receive()
	if err != nil {
		err = fmt.Errorf("%s: %w", words[0], err)
	}
	return reply, err
}

// Info returns the fields of a section of INFO.
func (c *Client) Info(section string) (map[string]string, error) {
	reply, err := c.Do("INFO", section)
	fields := map[string]string{}
	for line := range strings.Lines(string(reply.Text)) {
		name, value, _ := strings.Cut(strings.TrimSpace(line), ":")
		fields[name] = value
	}
	return fields, err
}

// Field looks in a map that came as a flat array.
func Field(reply resp.Value, name string) resp.Value {
	for pair := range slices.Chunk(reply.Items, 2) {
		if string(pair[0].Text) == name {
			return pair[1]
		}
	}
	return resp.Value{}
}
