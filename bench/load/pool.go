//go:build linux

package load

import (
	"errors"
	"fmt"
	"io"
	"time"

	"golang.org/x/sys/unix"
)

const patience = 30 * time.Second

// Spin makes a run poll without sleeping, which spares the server the cost of waking it.
// It is for when the load has a core to itself.
var Spin bool

// A pool is the connections of a run.
type pool struct {
	epoll       int
	connections []*connection
	events      [16]unix.EpollEvent // few, so that the server has new work while we read
	input       [256 << 10]byte
	heard       time.Time
}

type connection struct {
	fd         int
	check      Check
	partial    []byte // of a reply
	awaited    int
	due        time.Duration
	subscriber bool
}

func newPool() (*pool, error) {
	epoll, err := unix.EpollCreate1(unix.EPOLL_CLOEXEC)
	return &pool{epoll: epoll, heard: time.Now()}, err
}

func (p *pool) close() {
	for _, c := range p.connections {
		// A reset leaves no port in TIME_WAIT.
		_ = unix.SetsockoptLinger(c.fd, unix.SOL_SOCKET, unix.SO_LINGER, &unix.Linger{Onoff: 1})
		_ = unix.Close(c.fd)
	}
	_ = unix.Close(p.epoll)
}

func (p *pool) dial(port int, greeting string, welcome Check) (*connection, error) {
	fd, err := unix.Socket(unix.AF_INET, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	c, event := &connection{fd: fd, check: welcome}, unix.EpollEvent{Events: unix.EPOLLIN, Fd: int32(len(p.connections))}
	p.connections = append(p.connections, c)
	err = errors.Join(
		unix.SetsockoptInt(fd, unix.IPPROTO_TCP, unix.TCP_NODELAY, 1),
		unix.Connect(fd, &unix.SockaddrInet4{Port: port, Addr: [4]byte{127, 0, 0, 1}}),
		unix.EpollCtl(p.epoll, unix.EPOLL_CTL_ADD, fd, &event),
	)
	if err == nil {
		err = c.write(newTemplate(greeting).bytes)
	}
	for replies := 0; err == nil && replies == 0; {
		replies, err = c.read(p.input[:])
	}
	return c, err
}

// poll reads from the connections that have input. It waits for at most a moment.
func (p *pool) poll(receive func(c *connection, replies int)) error {
	n, err := unix.EpollWait(p.epoll, p.events[:], 0)
	if n == 0 && !Spin {
		// epoll's own time-out is in whole milliseconds.
		_, err = unix.Ppoll([]unix.PollFd{{Fd: int32(p.epoll), Events: unix.POLLIN}}, &unix.Timespec{Nsec: 100_000}, nil)
	}
	switch {
	case err != nil && !errors.Is(err, unix.EINTR):
		return err
	case n > 0:
		p.heard = time.Now()
	case time.Since(p.heard) > patience:
		return fmt.Errorf("no reply for %v", patience)
	}
	for _, event := range p.events[:max(n, 0)] {
		c := p.connections[event.Fd]
		replies, err := c.read(p.input[:])
		if err != nil {
			return err
		}
		if replies > c.awaited && !c.subscriber {
			return errors.New("more replies than requests")
		}
		receive(c, replies)
	}
	return nil
}

func (c *connection) write(data []byte) error {
	for len(data) > 0 {
		n, err := unix.Write(c.fd, data)
		if err != nil {
			return err
		}
		data = data[n:]
	}
	return nil
}

func (c *connection) read(buffer []byte) (replies int, err error) {
	n, err := unix.Read(c.fd, buffer)
	if err != nil {
		return 0, err
	}
	if n == 0 {
		return 0, io.ErrUnexpectedEOF
	}
	input := buffer[:n]
	if len(c.partial) > 0 {
		c.partial = append(c.partial, input...)
		input = c.partial
	}
	for ; len(input) > 0; replies++ {
		size := c.check(input)
		if size == wrong {
			return 0, fmt.Errorf("wrong reply %.200q", input)
		}
		if size == unfinished {
			break
		}
		input = input[size:]
	}
	if len(input) != len(c.partial) {
		c.partial = append(c.partial[:0], input...)
	}
	return replies, nil
}
