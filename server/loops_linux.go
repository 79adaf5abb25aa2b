package server

import (
	"errors"
	"fmt"
	"net"
	"sync/atomic"
	"syscall"

	"golang.org/x/sys/unix"
)

// loops deals connections out to event loops.
type loops struct {
	all  []*loop
	turn atomic.Uint32
}

func startLoops(count int, idle func()) (*loops, error) {
	ls := new(loops)
	for range count {
		l, err := startLoop(idle)
		if err != nil {
			ls.stop()
			return nil, fmt.Errorf("start an event loop: %w", err)
		}
		ls.all = append(ls.all, l)
	}
	return ls, nil
}

// link takes a plain socket away from Go's poller, and gives it to a loop.
func (ls *loops) link(conn net.Conn) (link, error) {
	descriptor, plain := conn.(syscall.Conn)
	if !plain || len(ls.all) == 0 {
		return newStream(conn), nil
	}
	defer conn.Close()
	raw, err := descriptor.SyscallConn()
	if err != nil {
		return nil, err
	}
	s := &socket{loop: ls.all[int(ls.turn.Add(1))%len(ls.all)]}
	controlErr := raw.Control(func(fd uintptr) { s.fd, err = unix.FcntlInt(fd, unix.F_DUPFD_CLOEXEC, 0) })
	return s, errors.Join(controlErr, err)
}

func (ls *loops) stop() {
	for _, l := range ls.all {
		l.stop()
	}
}
