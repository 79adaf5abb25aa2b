package server

import (
	"math/bits"
	"sync/atomic"
	"syscall"
	"unsafe"

	"gridis/session"
	"gridis/session/outbox"

	"golang.org/x/sys/unix"
)

// socket is the link that an event loop serves. Only the loop's goroutine changes its fields.
type socket struct {
	owner  atomic.Pointer[loop]
	deal   *deal // in which it was given its owner
	client *session.Session
	done   func()
	fd     int

	turn     uint64 // the loop's, in the Feed under way
	interest uint32
	away     bool // a Feed has detached and not yet returned
	inputs   uint32
	stalled  bool
	closed   bool
}

const allInputs = unix.EPOLLIN | unix.EPOLLRDHUP

func (s *socket) loop() *loop { return s.owner.Load() }

func (s *socket) start(client *session.Session, done func()) {
	s.client, s.done = client, done
	s.loop().notify(s, opened)
}

func (s *socket) refuse(reply []byte) {
	s.TryWrite(reply)
	_ = unix.Close(s.fd)
}

func (s *socket) TryWrite(p []byte) int {
	// An error shows as a hang-up at the next poll.
	n, _ := transfer(unix.SYS_SENDTO, s.fd, p, unix.MSG_NOSIGNAL)
	return n
}

func (s *socket) Wake() { s.loop().notify(s, hasOutput) }

func (s *socket) Abort() { s.Wake() }

func (s *socket) Detach() { s.loop().detach(s.turn) }

// follow moves the socket to its loop in a new deal. A notice of output that then comes to the old loop can be
// dropped: that output was there before the move, and the new loop begins with a drain.
func (s *socket) follow(d *deal) {
	if d == s.deal || s.away || s.closed || s.inputs != allInputs {
		return
	}
	s.deal = d
	if next := d.next(); next != s.loop() {
		s.leave()
		s.owner.Store(next)
		next.notify(s, opened)
	}
}

func (s *socket) leave() {
	delete(s.loop().sockets, int32(s.fd))
	_ = unix.EpollCtl(s.loop().epoll, unix.EPOLL_CTL_DEL, s.fd, nil)
}

func (s *socket) notice(l *loop, kind noticeKind) {
	switch {
	case kind == opened:
		s.open()
	case kind == handedBack && s.closed:
		s.release()
	case kind == handedBack:
		s.away, s.inputs = false, allInputs
		s.watch()
	case l.sockets[int32(s.fd)] == s:
		s.drain()
	}
}

func (s *socket) open() {
	s.loop().sockets[int32(s.fd)] = s
	s.inputs, s.interest = allInputs, allInputs
	if err := unix.EpollCtl(s.loop().epoll, unix.EPOLL_CTL_ADD, s.fd, s.event()); err != nil {
		s.client.Engine.Logger.Warn("cannot serve a connection", "error", err)
		s.client.Kill()
	}
	s.drain()
}

func (s *socket) serve(w *worker, events uint32) {
	const broken = unix.EPOLLERR | unix.EPOLLHUP
	if events&unix.EPOLLOUT != 0 {
		s.drain()
	}
	switch {
	case s.closed || events&(allInputs|broken) == 0:
	case s.inputs == allInputs && !s.away:
		s.read(w)
	case events&broken != 0:
		s.close()
	case events&unix.EPOLLRDHUP != 0:
		s.client.Hangup()
		s.inputs = 0
		s.watch()
	default:
		// More commands can wait in the kernel until the client is back.
		s.inputs = unix.EPOLLRDHUP
		s.watch()
	}
}

func (s *socket) read(w *worker) {
	l := s.loop()
	if l.input == nil {
		l.input = readBuffers.Get().(*readBuffer)
	}
	n, errno := transfer(unix.SYS_RECVFROM, s.fd, l.input[:], 0)
	switch {
	case n > 0:
		l.bytes.Add(int64(n))
		s.feed(w, n)
	case errno == 0:
		s.client.EndOfInput()
		s.inputs = 0
		s.watch()
	case errno != unix.EAGAIN && errno != unix.EINTR:
		s.close()
	}
}

// feed gives the session the bytes that its loop has read.
func (s *socket) feed(w *worker, n int) {
	l, input := s.loop(), s.loop().input
	if n <= len(w.input) {
		w.detached = !l.feed(s, w, w.input[:copy(w.input[:], input[:n])])
		return
	}
	if class := bits.Len(uint(n-1)) - leastCopyBits; class < len(inputCopies) {
		copied, _ := inputCopies[class].Get().(*[]byte)
		if copied == nil {
			copied = new(make([]byte, 1<<(leastCopyBits+class)))
		}
		w.detached = !l.feed(s, w, (*copied)[:copy(*copied, input[:n])])
		inputCopies[class].Put(copied)
		return
	}
	l.input = nil
	w.detached = !l.feed(s, w, input[:n])
	if w.detached {
		readBuffers.Put(input)
	} else {
		l.input = input
	}
}

func (s *socket) drain() {
	output := s.client.Drain(s.TryWrite)
	s.stalled = output == outbox.Stalled
	if output == outbox.Finished {
		s.close()
	} else {
		s.watch()
	}
}

// watch tells epoll what the socket is waiting for, if that has changed.
func (s *socket) watch() {
	interest := s.inputs
	if s.stalled {
		interest |= unix.EPOLLOUT
	}
	if interest != s.interest {
		s.interest = interest
		if unix.EpollCtl(s.loop().epoll, unix.EPOLL_CTL_MOD, s.fd, s.event()) != nil {
			s.close()
		}
	}
}

func (s *socket) event() *unix.EpollEvent {
	return &unix.EpollEvent{Events: s.interest, Fd: int32(s.fd)}
}

func (s *socket) close() {
	s.closed = true
	s.client.Kill() // no more TryWrite, so the descriptor is ours to close
	s.leave()
	_ = unix.Close(s.fd)
	if !s.away {
		s.release()
	}
}

// release leaves the loop, because a client's Close takes its tenant's locks.
func (s *socket) release() {
	go func() {
		s.client.Close()
		s.done()
	}()
}

// transfer calls sendto or recvfrom without telling Go's scheduler, as the socket never blocks.
func transfer(call uintptr, fd int, p []byte, flags uintptr) (int, syscall.Errno) {
	n, _, errno := unix.RawSyscall6(call, uintptr(fd), uintptr(unsafe.Pointer(&p[0])), uintptr(len(p)), flags, 0, 0)
	if errno != 0 {
		return 0, errno
	}
	return int(n), 0
}
