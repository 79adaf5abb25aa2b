package session

import (
	"time"

	"gridis/command"
	"gridis/session/outbox"
	"gridis/store"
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
func (s *Session) sealReply(commit *store.Commit) {
	w := s.work
	if size := w.Reply.Len() - w.ReplyStart; size > 0 {
		w.spans = outbox.AppendSpan(w.spans, outbox.Span{Bytes: size, Commit: commit, Replies: 1})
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
	w.ClearReply(outbox.MaxReusedBytes)
	clear(w.spans)
	w.spans = w.spans[:0]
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

// awaitRoom holds up a client that has too much unread output, and cuts it off
// if it reads nothing for a while. One that does read is only slowed.
func (s *Session) awaitRoom() {
	const patience, poll = 3 * time.Second, 5 * time.Millisecond
	limit := s.Engine.Settings().OutputLimits.Normal
	var progressed time.Time
	for lastUnsent := -1; !s.Closing && s.outbox.Exceeds(limit); s.Sleep(poll) {
		if status := s.outbox.Status(); status.Unsent != lastUnsent || status.Unread == 0 {
			lastUnsent, progressed = status.Unsent, time.Now()
		} else if time.Since(progressed) > patience {
			s.cutOff()
		}
	}
}
