package server

import (
	"net"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

func TestKeepAliveReachesTheSocket(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	conn, err := net.Dial("tcp", listener.Addr().String())
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	raw, _ := conn.(*net.TCPConn).SyscallConn()
	option := func(level, name int) (value int) {
		_ = raw.Control(func(fd uintptr) { value, _ = unix.GetsockoptInt(int(fd), level, name) })
		return value
	}
	keepAlive(conn, time.Minute)
	if idle, interval := option(unix.IPPROTO_TCP, unix.TCP_KEEPIDLE), option(unix.IPPROTO_TCP, unix.TCP_KEEPINTVL); idle != 60 || interval != 20 {
		t.Errorf("probes start after %d s, and come every %d s", idle, interval)
	}
	keepAlive(conn, 0)
	if option(unix.SOL_SOCKET, unix.SO_KEEPALIVE) != 0 {
		t.Error("0 leaves probes on")
	}
}
