//go:build linux

// Limit is a server with no parser and no store, and so the most that any server could do in the benchmark.
// It sends one fixed reply for every so many bytes that it receives.
package main

import (
	"bytes"
	"errors"
	"flag"
	"log"
	"net/netip"

	"golang.org/x/sys/unix"
)

var (
	bind         = flag.String("bind", "127.0.0.1", "the IPv4 address to listen on")
	port         = flag.Int("port", 0, "the port to listen on")
	requestBytes = flag.Int("request-bytes", 1, "the size of a request")
	reply        = flag.String("reply", "+OK\r\n", "the reply to each")
	_            = flag.String("dir", "", "ignored; the benchmark gives one to every server")
)

const inputBytes = 256 << 10

func main() {
	flag.Parse()
	listener := must(unix.Socket(unix.AF_INET, unix.SOCK_STREAM, 0))
	check(unix.Bind(listener, &unix.SockaddrInet4{Port: *port, Addr: must(netip.ParseAddr(*bind)).As4()}))
	check(unix.Listen(listener, unix.SOMAXCONN))
	s := server{epoll: must(unix.EpollCreate1(0)), unanswered: map[int]int{}, replies: bytes.Repeat([]byte(*reply), inputBytes / *requestBytes + 1)}
	s.watch(listener)
	for events := make([]unix.EpollEvent, 256); ; {
		n, err := unix.EpollWait(s.epoll, events, -1)
		if !errors.Is(err, unix.EINTR) {
			check(err)
		}
		for _, event := range events[:max(n, 0)] {
			if int(event.Fd) == listener {
				s.accept(listener)
			} else {
				s.serve(int(event.Fd))
			}
		}
	}
}

type server struct {
	epoll      int
	unanswered map[int]int // bytes, for each socket that has been greeted
	replies    []byte
	input      [inputBytes]byte
}

func (s *server) watch(fd int) {
	check(unix.EpollCtl(s.epoll, unix.EPOLL_CTL_ADD, fd, &unix.EpollEvent{Events: unix.EPOLLIN, Fd: int32(fd)}))
}

func (s *server) accept(listener int) {
	fd, _, err := unix.Accept(listener)
	check(err)
	check(unix.SetsockoptInt(fd, unix.IPPROTO_TCP, unix.TCP_NODELAY, 1))
	s.watch(fd)
}

func (s *server) serve(fd int) {
	n, _ := unix.Read(fd, s.input[:])
	unanswered, greeted := s.unanswered[fd]
	switch {
	case n <= 0:
		delete(s.unanswered, fd)
		_ = unix.Close(fd)
	case !greeted:
		s.unanswered[fd] = 0
		_, _ = unix.Write(fd, greeting(s.input[:n]))
	default:
		requests := (unanswered + n) / *requestBytes
		s.unanswered[fd] = (unanswered + n) % *requestBytes
		_, _ = unix.Write(fd, s.replies[:requests*len(*reply)]) // a failure shows at the next read
	}
}

// greeting answers a connection's first request, with which the benchmark sees that a server is ready.
func greeting(request []byte) []byte {
	if bytes.Contains(request, []byte("INFO")) {
		return []byte("$11\r\nloading:0\r\n\r\n")
	}
	return []byte("+PONG\r\n")
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}
