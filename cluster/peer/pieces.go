package peer

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"

	"gridis/internal/notify"
)

// pieceBytes is how much of one stream's large message goes in each write to the connection.
const pieceBytes = 256 << 10

// A queue is a stream's frames from a large message on.
type queue struct {
	frames []queuedFrame
	sent   int // of the first frame's message
	bytes  int
}

type queuedFrame struct {
	kind    byte
	message []byte
}

// addToStream is add for a frame that must follow its stream's earlier ones. It keeps a large message. It needs l.mu.
func (l *Link) addToStream(kind byte, id uint64, message []byte) bool {
	q := l.queued[id]
	if len(message) <= pieceBytes {
		if q == nil {
			return l.add(kind, id, message)
		}
		message = bytes.Clone(message)
	}
	if q == nil {
		q = new(queue)
		l.queued[id] = q
	}
	q.frames, q.bytes = append(q.frames, queuedFrame{kind, message}), q.bytes+len(message)
	notify.Send(l.wakeup)
	return true
}

// addPieces moves about a piece from each queue to the next write. It needs l.mu.
func (l *Link) addPieces() {
	for id, q := range l.queued {
		for until := q.bytes - pieceBytes; len(q.frames) > 0 && q.bytes > until; {
			l.addNext(id, q)
		}
		if len(q.frames) == 0 {
			delete(l.queued, id)
		} else {
			notify.Send(l.wakeup)
		}
	}
}

func (l *Link) addNext(id uint64, q *queue) {
	kind, message := q.frames[0].kind, q.frames[0].message
	if len(message) > pieceBytes {
		if q.sent == 0 {
			l.add(frameBegin, id, binary.AppendUvarint(nil, uint64(len(message))))
		}
		kind = framePiece
	}
	part := message[q.sent:min(q.sent+pieceBytes, len(message))]
	l.add(kind, id, part)
	q.sent, q.bytes = q.sent+len(part), q.bytes-len(part)
	if q.sent == len(message) {
		q.frames[0], q.frames, q.sent = queuedFrame{}, q.frames[1:], 0
	}
}

func (l *Link) readPiece(input io.Reader, id uint64, length int) error {
	message := l.arriving[id]
	start := len(message)
	if length > cap(message)-start {
		return errors.New("a piece does not fit its message")
	}
	message = message[:start+length]
	if _, err := io.ReadFull(input, message[start:]); err != nil {
		return err
	}
	l.arriving[id] = message
	if len(message) == cap(message) {
		delete(l.arriving, id)
		l.deliver(id, message)
	}
	return nil
}
