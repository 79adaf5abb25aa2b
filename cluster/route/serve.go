package route

import (
	"slices"
	"sync"

	"gridis/command"
	"gridis/engine"
	"gridis/resp"
	"gridis/session/outbox"
	"gridis/store"
	"gridis/tenant"
)

// This file is how a remoteSession runs the requests that are forwarded to it.

// maxResponseBytes is where a remoteSession stops running a window. It declines the rest, which are sent again.
const maxResponseBytes = 1 << 20

var workspaces = sync.Pool{New: func() any { return engine.NewWorkspace() }}

// serveForwarded answers a msgRequests with a msgResponses.
func (s *remoteSession) serveForwarded(message []byte) {
	header, requests := readRequests(message)
	responses := make([]response, len(requests))
	var done effects
	switch {
	case s.unapplied != nil:
	case header.awaitDelivery:
		s.service.undelivered.await(s.Tenant)
	case header.opensWindow():
		done.opened = s.openWindow(header.reads, header.writes)
	case header.fenced && s.Tx().Window == nil: // it was an earlier session that opened it
	case s.outbox.HoldPushes():
		defer s.releasePushes() // after the responses, so that no invalidation overtakes the value that it concerns
		done = s.runAll(header, requests, responses)
	}
	if header.fenced {
		s.release()
	}
	size := 0
	for i := range responses {
		size += responses[i].size()
	}
	message = slices.Grow(done.encode(), size)
	for i := range responses {
		message = responses[i].append(message)
	}
	s.stream.Send(message)
}

// runAll runs requests until one is declined or the replies are large, and waits for their commits.
func (s *remoteSession) runAll(header batchHeader, requests []request, responses []response) effects {
	s.service.serving.Add(1)
	defer s.service.serving.Add(-1)
	defer s.Select(s.DB()) // a SELECT in EXEC lasts only once the caller sends it back in its state
	if s.origin != nil {
		s.UseTracker(s.origin.lendTracker())
		defer s.UseTracker(nil, nil)
	}
	var commits []*store.Commit
	s.working(func() { commits = s.runEach(requests, responses, header.whole) })
	defer s.Buffers.Set(tenant.Input, 0)
	if header.fenced {
		s.release() // whoever reads the keys now waits for their commits
	}
	for i, commit := range commits {
		if err := commit.Wait(); err != nil {
			responses[i] = response{outcome: uncertain, reply: errorReply(err)}
		}
	}
	done := effects{db: s.DB(), closing: s.Closing, denials: s.denials, undelivered: s.service.undelivered.has(s.Tenant)}
	s.denials = nil
	return done
}

// working lends the session a workspace.
func (s *remoteSession) working(work func()) {
	w := workspaces.Get().(*engine.Workspace)
	s.Begin(w, 0)
	work()
	s.ReadClock()
	s.ClearReply(outbox.MaxReusedBytes)
	s.End()
	w.ClearBatch()
	workspaces.Put(w)
}

// runEach runs the requests in order, and returns the commit that each response must wait for.
func (s *remoteSession) runEach(requests []request, responses []response, whole bool) (commits []*store.Commit) {
	w, replies, size := s.Workspace(), make([]byte, 0, len(requests)*len("+OK\r\n")), 0
	commits = make([]*store.Commit, 0, len(requests))
	for batch := range slices.Chunk(requests, engine.BatchSize) {
		w.ClearBatch()
		for i := range batch {
			s.Prepare(batch[i].words)
		}
		s.Prefetch(s.Tenant.Store)
		for i := range batch {
			if size > maxResponseBytes && (!whole || !s.holdResponses(size)) || s.outbox.Status().Aborted {
				return commits
			}
			output, err := s.run(&batch[i], &w.Batch[i])
			if err != nil && err != tenant.ErrNotLeader {
				s.Refuse(w.Batch[i].Spec, err)
			}
			commit := s.Finish()
			s.Multi = nil
			if err == tenant.ErrNotLeader {
				return commits
			}
			reply := w.Reply.Bytes()
			if w.Reply.Lost() {
				reply = errorReply(command.ErrUncertain)
			}
			size += len(reply) + len(output)
			if cap(reply) <= outbox.MaxReusedBytes { // otherwise the workspace lets go of it
				start := len(replies)
				replies = append(replies, reply...)
				reply = replies[start:]
			}
			s.ClearReply(outbox.MaxReusedBytes)
			responses[len(commits)] = response{outcome: answered, reply: reply, output: output}
			commits = append(commits, commit)
		}
	}
	return commits
}

// holdResponses counts those that cannot be sent yet as the caller's input. With no room for them, the caller is closed.
func (s *remoteSession) holdResponses(bytes int) bool {
	s.Closing = s.Closing || !s.Buffers.TrySet(tenant.Input, bytes)
	return !s.Closing
}

// run runs one forwarded request. Its output is a part's result, or the entry that the caller's near cache wants.
func (s *remoteSession) run(forwarded *request, r *engine.Request) (output []byte, err error) {
	if r.Err != nil {
		return nil, r.Err
	}
	if r.Spec.Is(command.RunsQueue) {
		if err := s.queue(forwarded.queue); err != nil {
			return nil, err
		}
	}
	s.SetCachingException(forwarded.caching)
	s.router.age, s.router.watchRef = forwarded.age, forwarded.watch
	r.Admitted = s.loopback
	if err := s.Admit(r); err != nil {
		return nil, err
	}
	if forwarded.part != "" {
		return s.runPart(forwarded, r)
	}
	if forwarded.onlyFills {
		return s.copyForNear(r), nil
	}
	if err := s.router.serve(r, forwarded.destination); err != nil || !forwarded.fill {
		return nil, err
	}
	return s.copyForNear(r), nil
}

// queue fills the session's MULTI with the commands that the caller has queued.
func (s *remoteSession) queue(commands [][][]byte) error {
	s.Multi = new(command.Multi)
	for _, words := range commands {
		r, err := s.Engine.Table.Resolve(words)
		if err != nil {
			return err
		}
		s.Multi.Add(r)
	}
	return nil
}

func (s *remoteSession) runPart(forwarded *request, r *engine.Request) (output []byte, err error) {
	part, shards := command.FindPart(forwarded.part), forwarded.shards
	if !s.Tenant.Store.Led().Covers(shards) {
		return nil, tenant.ErrNotLeader
	}
	// The only requests that a part makes are a processor's, which keep to its entry's slot by themselves.
	site := engine.Site{Serves: shards, Slot: engine.AnySlot, Partial: true}
	run := func() error {
		return s.ExecutePart(r, site, func(c *command.Call) (err error) {
			output, err = part.Run(c, forwarded.input, shards)
			return err
		})
	}
	if part.Writes {
		err = s.router.holding(shards, run)
	} else {
		err = run()
	}
	s.Workspace().Reply.Truncate(0)
	return output, err
}

func errorReply(err error) []byte {
	var w resp.Writer
	w.Error(string(command.ReplyFor(err)))
	return w.Bytes()
}
