package session

import (
	"time"

	"gridis/command"
	"gridis/session/outbox"
	"gridis/store"
	"gridis/tenant"
)

// Replies says which replies a client is sent. Pushes always are.
type Replies uint8

// The choices of CLIENT REPLY.
const (
	AllReplies Replies = iota
	NoReplies
	SkipNextReply
	skipThisReply
)

// muteReply drops the reply just written, if the client has asked for that. The confirmation of a subscription is a push.
func (s *Session) muteReply() {
	if s.last == nil || !s.last.Is(command.PubSub) || !s.last.Is(command.Subscribed) {
		s.work.Reply.Truncate(s.work.ReplyStart)
	}
	switch s.Replies {
	case SkipNextReply:
		s.Replies = skipThisReply
	case skipThisReply:
		s.Replies = AllReplies
	}
}

// sealReply ends a reply, which must wait for a commit.
func (s *Session) sealReply(commit *store.Commit) { s.seal(commit, false) }

// seal is sealReply for what may be only a part of one.
func (s *Session) seal(commit *store.Commit, partial bool) {
	w := s.work
	if size := w.Reply.Len() - w.ReplyStart; size > 0 {
		w.spans = outbox.AppendSpan(w.spans, outbox.Span{Bytes: size, Commit: commit, Replies: 1, Partial: partial})
		w.ReplyStart += size
		s.CountOutput(size)
	}
}

// flush sends the sealed replies, and then the pushes that came meanwhile.
// idle says that later pushes need not wait for another flush.
func (s *Session) flush(idle bool) {
	w := s.work
	s.Publish()
	if !s.outbox.Send(w.Reply.Bytes(), w.spans, idle) {
		s.Closing = true
	}
	s.ClearReply(outbox.MaxReusedBytes)
	clear(w.spans)
	w.spans = w.spans[:0]
	if s.Buffers.Of(tenant.Output) > 0 {
		s.Buffers.Settle()
	}
}

// sendPart sends what has been written of a long reply, whose command may hold locks meanwhile.
func (s *Session) sendPart(commit *store.Commit) bool {
	if !s.Streamed() { // so long may a script hold them too
		s.streamDeadline = time.Now().Add(time.Duration(s.Engine.Settings().ScriptMilliseconds) * time.Millisecond)
	}
	w := s.work
	if s.Replies != AllReplies {
		w.Reply.Truncate(w.ReplyStart)
	}
	s.seal(commit, true)
	s.Closing = s.Closing || !s.outbox.SendPart(w.Reply.Bytes(), w.spans)
	s.ClearReply(outbox.MaxReusedBytes)
	w.spans = w.spans[:0]
	s.awaitRoom(s.streamDeadline)
	s.Buffers.Settle()
	return !s.Closing && !s.outbox.Status().Aborted
}

// FlushPushes puts the pushes received so far ahead of whatever a command replies next.
func (s *Session) FlushPushes(c *command.Call) {
	if !c.Nested() && s.outbox.Disturbed() {
		s.sealReply(s.Awaited())
		s.flush(false)
	}
}

// AwaitEarlierReplies returns once they are free to leave. It is for a command that holds no lock and has replied nothing.
func (s *Session) AwaitEarlierReplies() {
	s.flush(false)
	s.awaitLastCommit()
}

// awaitCommits keeps a client from running far ahead of a slow log.
func (s *Session) awaitCommits(inputBytes int) {
	const maxAheadBytes = 4 << 20
	s.aheadBytes += inputBytes
	if s.aheadBytes >= maxAheadBytes {
		s.aheadBytes = 0
		s.awaitLastCommit()
	}
}

func (s *Session) awaitLastCommit() {
	if commit := s.outbox.LastCommit(); commit != nil {
		s.Aside(func() { _ = commit.Wait() }) // a failure is in the replies
	}
}

// reading is how a client has been taking its output.
type reading struct {
	written    int
	progressed time.Time
}

// awaitRoom holds up a client that has too much unread output, until a deadline if there is one. One that reads is
// only slowed. One that does not is cut off once it is past its own limit, or by Settle.
func (s *Session) awaitRoom(deadline time.Time) {
	const patience, briefly, poll = 3 * time.Second, 500 * time.Millisecond, time.Millisecond
	limit, r := s.Engine.Settings().OutputLimits.Normal, &s.reading
	for !s.Closing {
		exceeds := s.outbox.Exceeds(limit)
		if !exceeds && (s.Buffers.Of(tenant.Output) < flushBytes || !s.Buffers.Crowded()) {
			return
		}
		status, now := s.outbox.Status(), time.Now()
		if status.Written != r.written || status.Unread == 0 || r.progressed.IsZero() {
			r.written, r.progressed = status.Written, now
		}
		switch stalled, late := now.Sub(r.progressed), !deadline.IsZero() && now.After(deadline); {
		case exceeds && (stalled > patience || late):
			s.cutOff()
		case !exceeds && (stalled > briefly || late):
			return // it may be sending a whole pipeline before it reads
		}
		s.Sleep(poll)
	}
}
