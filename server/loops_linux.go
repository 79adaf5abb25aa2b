package server

import (
	"errors"
	"fmt"
	"net"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// loops serves plain sockets.
type loops struct{ dealer }

func startLoops(count int, idle func()) (*loops, error) {
	ls := &loops{dealer{started: time.Now(), scaler: scaler{most: count}}}
	for range count {
		l, err := startLoop(&ls.dealer, idle)
		if err != nil {
			ls.stop()
			return nil, fmt.Errorf("start an event loop: %w", err)
		}
		ls.all = append(ls.all, l)
	}
	ls.deal.Store(&deal{loops: ls.all[:min(count, 1)]})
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
	s := &socket{deal: ls.deal.Load()}
	s.owner.Store(s.deal.next())
	controlErr := raw.Control(func(fd uintptr) { s.fd, err = unix.FcntlInt(fd, unix.F_DUPFD_CLOEXEC, 0) })
	return s, errors.Join(controlErr, err)
}

func (ls *loops) work() (polls int64, busy time.Duration) {
	for _, l := range ls.all {
		polls += l.polls.Load()
		busy += time.Duration(l.busy.Load())
	}
	return polls, busy
}

func (ls *loops) stop() {
	for _, l := range ls.all {
		l.stop()
	}
}
