package server

import (
	"errors"
	"sync"
	"unsafe"

	"gridis/internal/spare"
	"gridis/session"

	"golang.org/x/sys/unix"
)

type readBuffer [256 << 10]byte

var readBuffers = sync.Pool{New: func() any { return new(readBuffer) }}

// inputCopies has buffers from 2 KB to 64 KB. Every client's pipeline may come to wait for one lock, and must not each keep a readBuffer.
var inputCopies [6]sync.Pool

const leastCopyBits = 11

// A loop serves sockets as epoll finds them ready, running their commands itself.
//
// It belongs to one goroutine at a time. When a command has to wait or runs
// long, that goroutine keeps the command and starts another to go on with the
// loop. So no client stalls the others, and a brief command costs no switch.
type loop struct {
	epoll, bell int    // bell is an eventfd
	idle        func() // is called before each wait
	stopped     chan struct{}
	dealer      *dealer
	baton
	workload

	// Only the loop's present goroutine uses these.
	sockets map[int32]*socket
	events  []unix.EpollEvent // found and not yet served
	buffer  [256]unix.EpollEvent
	spare   []notice
	input   *readBuffer // nil while a Feed has it

	mu       sync.Mutex
	notices  []notice
	asleep   bool
	stopping bool
}

// A notice is how other goroutines ask the loop to look at a socket.
type notice struct {
	socket *socket
	kind   noticeKind
}

type noticeKind uint8

const (
	opened noticeKind = iota
	hasOutput
	handedBack
)

// A worker is the memory of a goroutine that runs a loop. It stays with that goroutine after it detaches.
type worker struct {
	// input has a copy of a short read, so that a command which blocks does not keep a readBuffer.
	input     [1 << 10]byte
	workspace *session.Workspace
	detached  bool
}

var workers = sync.Pool{New: func() any { return &worker{workspace: session.NewWorkspace()} }}

func startLoop(dealer *dealer, idle func()) (*loop, error) {
	epoll, err := unix.EpollCreate1(unix.EPOLL_CLOEXEC)
	if err != nil {
		return nil, err
	}
	bell, err := unix.Eventfd(0, unix.EFD_CLOEXEC|unix.EFD_NONBLOCK)
	if err != nil {
		return nil, errors.Join(err, unix.Close(epoll))
	}
	// Edge-triggered, so that every ring wakes us and the count never needs reading.
	if err := unix.EpollCtl(epoll, unix.EPOLL_CTL_ADD, bell, &unix.EpollEvent{Events: unix.EPOLLIN | unix.EPOLLET, Fd: int32(bell)}); err != nil {
		return nil, errors.Join(err, unix.Close(epoll), unix.Close(bell))
	}
	l := &loop{epoll: epoll, bell: bell, dealer: dealer, idle: idle, stopped: make(chan struct{}), sockets: map[int32]*socket{}}
	l.fed, l.goroutines = make(chan struct{}, 1), spare.New(l.stopped)
	go l.run()
	go l.guard()
	return l, nil
}

func (l *loop) run() {
	w := workers.Get().(*worker)
	defer workers.Put(w)
	w.detached = false
	for {
		for len(l.events) > 0 {
			event := l.events[0]
			l.events = l.events[1:]
			s := l.sockets[event.Fd]
			if s == nil {
				continue
			}
			s.serve(w, event.Events)
			if w.detached {
				l.notify(s, handedBack)
				return
			}
			s.follow(l.dealer.deal.Load())
		}
		l.idle()
		if !l.serveNotices() {
			close(l.stopped)
			return
		}
		l.poll()
	}
}

// serveNotices reports false when it is time to stop. Otherwise, from its
// return until the end of the next poll, a new notice rings the bell.
func (l *loop) serveNotices() bool {
	for {
		l.mu.Lock()
		notices, stopping := l.notices, l.stopping
		l.notices, l.asleep = l.spare, len(notices) == 0
		l.mu.Unlock()
		for _, n := range notices {
			n.socket.notice(l, n.kind)
			if l.sockets[int32(n.socket.fd)] == n.socket {
				n.socket.follow(l.dealer.deal.Load())
			}
		}
		clear(notices)
		l.spare = notices[:0]
		if len(notices) == 0 {
			return !stopping
		}
	}
}

func (l *loop) poll() {
	n := l.glance()
	now := l.dealer.now()
	l.busy.Add(int64(now - l.since))
	l.polls.Add(1)
	if n == 0 {
		n = l.await()
		now = l.dealer.now()
	}
	l.since, l.events = now, l.buffer[:n]
	l.mu.Lock()
	l.asleep = false
	l.mu.Unlock()
	if n > 0 && len(l.sockets) > 0 {
		l.dealer.consider(now)
	}
}

// glance counts the events that are ready, without telling Go's scheduler.
func (l *loop) glance() int {
	n, _, errno := unix.RawSyscall6(unix.SYS_EPOLL_PWAIT, uintptr(l.epoll), uintptr(unsafe.Pointer(&l.buffer)), uintptr(len(l.buffer)), 0, 0, 0)
	if errno != 0 {
		return 0
	}
	return int(n)
}

// await first lets other threads have the core a few times: a client on the same core can then send without having to wake us.
func (l *loop) await() int {
	const yields = 3
	for range yields {
		_, _, _ = unix.RawSyscall(unix.SYS_SCHED_YIELD, 0, 0, 0)
		if n := l.glance(); n > 0 {
			return n
		}
	}
	n, err := unix.EpollWait(l.epoll, l.buffer[:], -1)
	if err != nil && !errors.Is(err, unix.EINTR) {
		panic("server: epoll_wait: " + err.Error())
	}
	return max(n, 0)
}

func (l *loop) notify(s *socket, kind noticeKind) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.notices = append(l.notices, notice{s, kind})
	l.ring()
}

func (l *loop) ring() {
	if l.asleep {
		l.asleep = false
		_, _ = unix.Write(l.bell, []byte{1, 0, 0, 0, 0, 0, 0, 0})
	}
}

// stop needs every socket to have been closed.
func (l *loop) stop() {
	l.mu.Lock()
	l.stopping = true
	l.ring()
	l.mu.Unlock()
	<-l.stopped
	close(l.fed)
	l.asleep = false
	_, _ = unix.Close(l.bell), unix.Close(l.epoll)
}
