package session

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"gridis/command"
	"gridis/engine"
	"gridis/resp"
	"gridis/session/outbox"
	"gridis/tenant"
)

const flushBytes = 64 << 10

// Workspace is the memory that Feed needs, kept apart so that idle sessions hold none.
type Workspace struct {
	*engine.Workspace
	words [][]byte
	spans []outbox.Span // of the replies before ReplyStart
}

// NewWorkspace returns a workspace for one goroutine at a time.
func NewWorkspace() *Workspace { return &Workspace{Workspace: engine.NewWorkspace()} }

// Feed runs the requests that data completes. It may wait, after Transport.Detach.
//
// A pipeline is taken in batches: parse and hash them all, prefetch what they
// will read, then run each in turn. Replies leave together at the end.
func (s *Session) Feed(w *Workspace, data []byte) {
	const maxKeptWords, maxKeptInputBytes = 8 << 10, 256 << 10
	if s.Closing || !s.outbox.HoldPushes() {
		return
	}
	s.work = w
	s.Begin(w.Workspace, len(data))
	s.admitInput(data)
	fedBytes := s.parser.Buffered()
	for more := true; more && !s.Closing; {
		var err error
		more, err = s.parseBatch()
		s.runBatch()
		if err != nil && !s.Closing {
			s.closeWith(err)
		}
		if more {
			s.Pace()
		}
	}
	s.parser.Suspend()
	s.ReadClock() // so that the statistics have these commands by the time that their replies are read
	s.flush(true)
	parsedBytes := fedBytes - s.parser.Buffered()
	if parsedBytes > maxKeptInputBytes || cap(w.words) > maxKeptWords { // what is left in the workspace points into the input
		w.words = nil
		w.DropBatch()
	}
	if parsedBytes > maxKeptInputBytes {
		s.holdWhileLogged(parsedBytes)
	}
	s.inputBytes = 0
	if s.parser.Buffered() > 0 {
		s.HoldInput(s.pendingBytes(0)) // a cache evicts for it, or else countInput closes a client
	}
	s.awaitCommits(len(data))
	s.countInput()
	if s.Closing {
		s.outbox.Finish()
	}
	s.End()
	s.work = nil
}

func (s *Session) closeWith(err error) {
	if errors.Is(err, resp.ErrOversized) {
		s.Tenant.Stats.Update(0, func(totals *tenant.Totals) { totals.Oversized++ })
	}
	s.Fail(nil, err)
	s.sealReply(nil)
	s.Closing = true
}

// parseBatch reports whether there may be more requests after these.
func (s *Session) parseBatch() (more bool, err error) {
	w, window := s.work, s.Router.Window()
	w.words = w.words[:0]
	w.ClearBatch()
	settings := s.Engine.Settings()
	limits := resp.Limits{BulkBytes: settings.MaxBulkBytes, RequestBytes: settings.QueryBufferBytes, Unauthenticated: !s.LoggedIn}
	for s.parser.Buffered() > 0 {
		start := len(w.words)
		if w.words, err = s.parser.Next(w.words, limits); len(w.words) == start {
			return false, err
		}
		r := s.Prepare(w.words[start:])
		// A login changes both the limits and where keys belong.
		if w.BatchIsFull(window) || !s.LoggedIn || r.Spec != nil && r.Spec.Is(command.NoAuth) {
			break
		}
	}
	return s.parser.Buffered() > 0, nil
}

func (s *Session) runBatch() {
	w := s.work
	s.Router.Prefetch()
	for w.Next < len(w.Batch) && !s.Closing {
		w.Next++
		s.run(&w.Batch[w.Next-1])
		if s.Replies != AllReplies {
			s.muteReply()
		}
		streamed := s.Streamed()
		s.seal(s.Finish(), streamed)
		// A push must not get ahead of a reply that another member gave before it.
		if (w.Reply.Len() >= flushBytes || s.outbox.Disturbed()) && s.Router.Ahead() == 0 {
			s.flush(false)
			s.awaitRoom(time.Time{})
		}
	}
}

// run answers a request. What depends on the state of the connection is decided here, and the rest by the engine.
func (s *Session) run(r *engine.Request) {
	s.last = r.Spec
	switch {
	case r.Spec == nil && isHTTP(r.Words[0]):
		s.Closing = true
	case r.Err != nil:
		s.Refuse(r.Spec, r.Err)
	case s.Protocol == resp.RESP2 && !r.Spec.Is(command.Subscribed) && s.Subscriptions.Any():
		s.Refuse(r.Spec, cmp.Or(s.Permits(r.Request), errSubscribed(r.Spec)))
	case s.Multi == nil || r.Spec.Is(command.Immediate):
		s.Submit(r)
	default:
		if err := s.queue(r); err != nil {
			s.Refuse(r.Spec, err)
		}
	}
}

// isHTTP knows the start of a request that a web page can make a browser send, with commands in its body.
func isHTTP(word []byte) bool { return command.Is(word, "POST") || command.Is(word, "Host:") }

func errSubscribed(s *command.Spec) error {
	return resp.Error(fmt.Sprintf("ERR Can't execute '%s': only (P|S)SUBSCRIBE / (P|S)UNSUBSCRIBE / PING / QUIT / RESET are allowed in this context", s.ID()))
}
