package peer

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"io"
	"sync"
	"time"

	"gridis/internal/notify"
)

// A link whose other end has been silent for so long is closed.
const (
	linkIdleTimeout = 2500 * time.Millisecond
	heartbeat       = 250 * time.Millisecond
)

// Service says what a post or a stream is about.
type Service uint8

// Receiver is one end of a stream. Its methods are called in order, and must not wait.
type Receiver interface {
	// Receive may keep the message.
	Receive(message []byte)
	// Closed says that the other end has closed the stream, or that the link is lost.
	Closed()
}

// Handler receives the posts and new streams that come from the other end of a link. Its methods must not wait.
type Handler interface {
	Posted(l *Link, service Service, message []byte)
	// Opened returns the receiver for a new stream. It must not use the stream before its first message arrives.
	Opened(s *Stream, service Service) Receiver
}

// A frame is its kind, a service or a stream, a length, and that many bytes.
const (
	framePing = iota
	framePost
	frameOpen
	frameData
	frameClose
	// A large message of a stream goes as frameBegin, which has its length, and then as a framePiece for each part.
	frameBegin
	framePiece
)

// Link carries messages until it is lost. Those from many goroutines share a write. Posts arrive in order, and so do
// the messages of each stream. All else may pass a stream's large message.
type Link struct {
	// Member is the one at the other end.
	Member  uint64
	conn    *Conn
	handler Handler
	wakeup  chan struct{}
	lost    chan struct{}

	mu      sync.Mutex
	unsent  []byte
	streams map[uint64]Receiver // nil once the link is lost
	opened  uint64
	queued  map[uint64]*queue // by stream

	arriving map[uint64][]byte // the pieces so far, by stream; used only by Run
}

// NewLink returns a link that must be run. Only the end that dialled may open streams.
func NewLink(conn *Conn, member uint64, handler Handler) *Link {
	conn.IdleTimeout = linkIdleTimeout
	return &Link{
		Member: member, conn: conn, handler: handler, wakeup: make(chan struct{}, 1), lost: make(chan struct{}),
		streams: map[uint64]Receiver{}, queued: map[uint64]*queue{}, arriving: map[uint64][]byte{},
	}
}

// Run serves the link until it is lost.
func (l *Link) Run() {
	var writer sync.WaitGroup
	writer.Go(l.writeAll)
	for input := bufio.NewReaderSize(l.conn, 64<<10); l.readFrame(input) == nil; {
	}
	l.Close()
	close(l.lost)
	writer.Wait()
	l.mu.Lock()
	streams := l.streams
	l.streams, l.unsent, l.queued = nil, nil, nil
	l.mu.Unlock()
	for _, receiver := range streams {
		receiver.Closed()
	}
}

// Close ends Run.
func (l *Link) Close() { _ = l.conn.Close() }

// Post sends a message that belongs to no stream. It reports false if the link is lost.
func (l *Link) Post(service Service, message []byte) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.add(framePost, uint64(service), message)
}

// Open starts a stream, or returns nil if the link is lost.
func (l *Link) Open(service Service, receiver Receiver) *Stream {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.opened++
	if !l.add(frameOpen, l.opened, []byte{byte(service)}) {
		return nil
	}
	l.streams[l.opened] = receiver
	return &Stream{l, l.opened}
}

// add queues a frame for the writer, and reports false if the link is lost. It needs l.mu.
func (l *Link) add(kind byte, id uint64, message []byte) bool {
	if l.streams == nil {
		return false
	}
	if len(l.unsent) == 0 {
		notify.Send(l.wakeup)
	}
	l.unsent = binary.AppendUvarint(binary.AppendUvarint(append(l.unsent, kind), id), uint64(len(message)))
	l.unsent = append(l.unsent, message...)
	return true
}

func (l *Link) writeAll() {
	ticker := time.NewTicker(heartbeat)
	defer ticker.Stop()
	defer l.Close()
	for frames := []byte(nil); ; {
		select {
		case <-l.wakeup:
		case <-ticker.C:
			// Large buffers are let go only now and then, or a run of pieces would make new ones for each write.
			l.mu.Lock()
			l.unsent = shrink(l.unsent)
			l.mu.Unlock()
			frames = append(shrink(frames), framePing, 0, 0)
		case <-l.lost:
			return
		}
		if len(frames) == 0 {
			l.mu.Lock()
			l.addPieces()
			frames, l.unsent = l.unsent, frames
			l.mu.Unlock()
		}
		if _, err := l.conn.Write(frames); err != nil {
			return
		}
		frames = frames[:0]
	}
}

func shrink(buffer []byte) []byte {
	const maxSpareBytes = 1 << 20
	if len(buffer) == 0 && cap(buffer) > maxSpareBytes {
		return nil
	}
	return buffer
}

func (l *Link) readFrame(input *bufio.Reader) (err error) {
	var head [3]uint64
	for i := range head {
		if head[i], err = binary.ReadUvarint(input); err != nil {
			return err
		}
	}
	if head[0] == framePiece {
		return l.readPiece(input, head[1], int(head[2]))
	}
	kind, id, message := head[0], head[1], make([]byte, head[2])
	if _, err := io.ReadFull(input, message); err != nil {
		return err
	}
	switch kind {
	case framePost:
		l.handler.Posted(l, Service(id), message)
	case frameOpen:
		receiver := l.handler.Opened(&Stream{l, id}, Service(message[0]))
		l.mu.Lock()
		l.streams[id] = receiver
		l.mu.Unlock()
	case frameData:
		l.deliver(id, message)
	case frameBegin:
		length, _ := binary.Uvarint(message)
		l.arriving[id] = make([]byte, 0, length)
	case frameClose:
		if receiver := l.receiver(id, true); receiver != nil {
			receiver.Closed()
		}
	}
	return nil
}

func (l *Link) deliver(id uint64, message []byte) {
	if receiver := l.receiver(id, false); receiver != nil {
		receiver.Receive(message)
	}
}

func (l *Link) receiver(id uint64, forget bool) Receiver {
	l.mu.Lock()
	defer l.mu.Unlock()
	receiver := l.streams[id]
	if forget {
		delete(l.streams, id)
	}
	return receiver
}

// Stream is a conversation on a link. Any goroutine may use it.
type Stream struct {
	link *Link
	id   uint64
}

// Member is the one at the other end.
func (s *Stream) Member() uint64 { return s.link.Member }

// Send copies the message, and does not wait. It reports false if the message has surely not been sent.
func (s *Stream) Send(message []byte) bool {
	if len(message) > pieceBytes {
		message = bytes.Clone(message) // before the lock, which all the link's traffic needs
	}
	s.link.mu.Lock()
	defer s.link.mu.Unlock()
	return s.link.streams[s.id] != nil && s.link.addToStream(frameData, s.id, message)
}

// Backlog is the bytes that the stream's next message would wait behind.
func (s *Stream) Backlog() int {
	s.link.mu.Lock()
	defer s.link.mu.Unlock()
	if q := s.link.queued[s.id]; q != nil {
		return len(s.link.unsent) + q.bytes
	}
	return len(s.link.unsent)
}

// Close tells the other end. This end's Receiver is not told.
func (s *Stream) Close() {
	s.link.mu.Lock()
	defer s.link.mu.Unlock()
	if s.link.streams[s.id] != nil {
		delete(s.link.streams, s.id)
		s.link.addToStream(frameClose, s.id, nil)
	}
}
