package session

import (
	"gridis/resp"
	"gridis/tenant"
)

// This file counts the memory that a session's requests hold before they run.

const errInputMemory resp.Error = "OOM the request is larger than this tenant's clients have memory for (maxmemory-clients)"

// admitInput gives data to the parser, or closes the connection if there is no room for an unfinished request.
func (s *Session) admitInput(data []byte) {
	s.inputBytes = cap(data)
	if s.parser.Buffered() > 0 {
		// Nothing is evicted for a request that could never fit.
		hopeless := s.Tenant.MaxMemory() != 0 && int64(s.parser.Wanted()) > s.Tenant.MaxMemory()+s.Tenant.ClientRoom()+s.Buffers.Of(tenant.Input)
		if hopeless || !s.HoldInput(s.pendingBytes(len(data))) {
			s.parser = resp.Parser{}
			s.closeWith(errInputMemory)
			return
		}
	}
	s.parser.Feed(data)
}

// pendingBytes is what unfinished requests and MULTI's queue will hold, once so many more bytes have been fed.
func (s *Session) pendingBytes(more int) int {
	if s.Multi == nil {
		return s.parser.HeldBytes(more)
	}
	return s.parser.HeldBytes(more) + s.Multi.Bytes
}

// countInput brings the accounts up to date before the session goes idle or blocks.
func (s *Session) countInput() {
	input := s.Buffers.Set(tenant.Input, s.pendingBytes(0)+s.inputBytes)
	listening := s.Buffers.Set(tenant.Listening, s.ListeningBytes())
	if input || listening {
		s.Buffers.Settle()
	}
}

// holdWhileLogged counts a request that is long for its tenant until it has committed, since the log has a copy until then.
func (s *Session) holdWhileLogged(bytes int) {
	const longPart = 256
	if limit := s.Tenant.MaxMemory(); limit != 0 && int64(bytes) > limit/longPart && s.outbox.LastCommit() != nil {
		s.inputBytes = 0
		if s.HoldInput(s.pendingBytes(0) + bytes) {
			s.inputBytes = bytes
		}
		s.awaitLastCommit()
	}
}

// countDetached counts a Feed that no longer has the loop, since there may be one for each connection.
func (s *Session) countDetached() {
	const feedBytes = 24 << 10 // its goroutine and workspace
	if s.work != nil && !s.blocked {
		s.Buffers.Set(tenant.Input, s.pendingBytes(0)+s.inputBytes+feedBytes)
	}
}

// HoldReadAhead counts what a transport has read during a Feed, and reports whether there is room for it. It is for one goroutine at a time.
func (s *Session) HoldReadAhead(bytes int) bool {
	if t := s.Buffers.Tenant(); t != s.readAhead.Tenant() {
		s.readAhead.Enter(t)
	}
	return s.readAhead.TrySet(tenant.Input, bytes)
}
