package session

import (
	"errors"
	"io"
	"time"

	"gridis/session/outbox"
	"gridis/tenant"
)

// This file is for connections that carry a copy of the data: to a replica or a backup, or from a restore.

// Replica is what a client has said of itself by REPLCONF.
type Replica struct {
	// NoKeys and NoFunctions leave those out of the file, and FileOnly the writes that follow it.
	NoKeys, NoFunctions, FileOnly bool
	// EndMark says that it reads a file whose length is not given, and Valkey that it reads Valkey's form of one.
	EndMark, Valkey bool
	Host            string
	Port            int
	// Acks has room for one, and takes the offsets that it acknowledges. It is nil until PSYNC.
	Acks chan int64
}

// Upload is a file that a client is sending in pieces.
type Upload interface {
	io.Writer
	// Abort does not wait.
	Abort()
}

// Follows reports whether the session is a replica's, and is being sent its tenant's writes.
func (s *Session) Follows() bool { return s.Replica != nil && s.Replica.Acks != nil }

// endTransfers keeps a client from having more of a tenant that it leaves.
func (s *Session) endTransfers() {
	if s.Upload != nil {
		s.Upload.Abort()
		s.Upload = nil
	}
	if s.Follows() {
		s.Kill()
	}
}

// ErrNotRead says that a connection has been closed, or that its peer has stopped reading.
var ErrNotRead = errors.New("the connection is closed, or nothing has been read from it for repl-timeout")

// Stream sends bytes that are no reply, and keeps them if they have room for over outbox.MaxReusedBytes. It returns once
// the peer has taken nearly all. Any goroutine may call it, but only one at a time, and while the session has nothing else to say.
func (s *Session) Stream(bytes []byte) error {
	const aheadBytes, shortestNap, longestNap = 128 << 10, 100 * time.Microsecond, 10 * time.Millisecond
	if !s.outbox.SendPart(bytes, []outbox.Span{{Bytes: len(bytes)}}) {
		return ErrNotRead
	}
	if s.Replica != nil {
		s.Tenant.Stats.CountReplication(tenant.ReplicationTotals{BytesOut: int64(len(bytes))})
	}
	patience := time.Duration(s.Engine.Settings().ReplicationTimeoutSeconds) * time.Second
	for last := (reading{progressed: time.Now()}); ; {
		status := s.outbox.Status()
		if status.Written != last.written {
			last = reading{status.Written, time.Now()}
		}
		switch stalled := time.Since(last.progressed); {
		case status.Aborted || stalled > patience:
			s.Kill()
			return ErrNotRead
		case status.Unsent <= aheadBytes:
			return nil
		default:
			time.Sleep(min(shortestNap+stalled/8, longestNap))
		}
	}
}
