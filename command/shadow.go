package command

import (
	"net"
	"sync"
	"time"

	"gridis/pubsub"
	"gridis/resp"
	"gridis/scripting"
	"gridis/store/codec"
)

// A shadow stands for a client of another member, or of this one, and runs its orders.
// It is the Transport of a Client of its own, to which only pushes are written.
type shadow struct {
	client   *Client
	stream   Stream
	foreign  bool // the client is another member's
	draining sync.Mutex
	// standing is nil once it has been taken up. Until then orders are declined, and other messages postponed.
	standing  []byte
	postponed [][]byte

	mu      sync.Mutex
	inbox   [][]byte
	working bool
	ended   bool
}

var shadowWorkspaces = sync.Pool{New: func() any { return NewWorkspace() }}

// Accept serves a stream that a member has begun with Cluster.Open.
func (e *Engine) Accept(member uint64, stream Stream) Receiver {
	s, nowhere := &shadow{stream: stream, foreign: member != e.Cluster.Self()}, new(net.UnixAddr)
	s.client = e.newClient(s, nowhere, nowhere)
	s.client.shadow, s.client.outbox.protocol = s, resp.RESP3
	e.shadows.Add(1)
	return s
}

// Receive implements Receiver.
func (s *shadow) Receive(message []byte) {
	if message[0] != sayUnblock {
		s.post(message)
	} else if unblock := s.client.unblocker(); unblock != nil { // found at once, lest it be a later command's
		go unblock(resp.Error(message[1:]))
	}
}

// Closed implements Receiver.
func (s *shadow) Closed() { s.client.Kill() }

// post has a message dealt with in its turn. nil ends the shadow. It has a goroutine only while it has work.
func (s *shadow) post(message []byte) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.ended {
		return
	}
	if s.inbox, s.ended = append(s.inbox, message), message == nil; !s.working {
		s.working = true
		go s.work()
	}
}

func (s *shadow) work() {
	for {
		s.mu.Lock()
		inbox := s.inbox
		s.inbox, s.working = nil, len(inbox) > 0
		s.mu.Unlock()
		if len(inbox) == 0 {
			return
		}
		for _, message := range inbox {
			s.handle(message)
		}
	}
}

func (s *shadow) handle(message []byte) {
	cl := s.client
	if message == nil {
		s.stream.Send([]byte{sayEnded})
		s.stream.Close()
		cl.leave()
		cl.engine.shadows.Done()
		return
	}
	switch r := codec.Read(message[1:]); {
	case message[0] == sayStanding:
		s.stand(r.Rest())
	case message[0] == sayOrders:
		s.runOrders(&r)
	case s.standing != nil:
		s.postponed = append(s.postponed, message)
	case message[0] == sayUnwatch:
		cl.Unwatch()
	case message[0] == sayListen:
		if kind, name := pubsub.Kind(r.Int()), r.Text(); r.Bool() {
			cl.Subscriptions.Add(kind, name)
		} else {
			cl.Subscriptions.Remove(kind, name)
		}
	}
}

// stand takes up a standing, or with none tries the last again.
func (s *shadow) stand(standing []byte) {
	if len(standing) > 0 {
		s.standing = standing
	}
	if r := codec.Read(s.standing); s.standing != nil && s.client.stand(&r) != nil {
		time.AfterFunc(20*time.Millisecond, func() { s.post([]byte{sayStanding}) })
		return
	}
	postponed := s.postponed
	s.standing, s.postponed = nil, nil
	for _, message := range postponed {
		s.handle(message)
	}
}

func (s *shadow) sayParked() { s.stream.Send(codec.Record{sayParked}.List(s.client.pinned)) }

// TryWrite leaves pushes in the outbox while the link is behind, where they count towards the client's limit.
func (s *shadow) TryWrite(pushes []byte) int {
	const maxBacklogBytes = 4 << 20
	if s.stream.Backlog() > maxBacklogBytes {
		return 0
	}
	s.stream.Send(append([]byte{sayPushes}, pushes...))
	return len(pushes)
}

func (s *shadow) Wake() {
	go func() {
		s.draining.Lock()
		defer s.draining.Unlock()
		output := s.client.Drain(s.TryWrite)
		for ; output == Stalled; output = s.client.Drain(s.TryWrite) {
			time.Sleep(2 * time.Millisecond)
		}
		if output == Finished {
			s.client.Kill()
		}
	}()
}

func (s *shadow) Abort()  { s.post(nil) }
func (*shadow) HandOver() {}

func readTimer(r *codec.Reader) *scripting.Timer {
	if name := r.Text(); name != "" {
		return &scripting.Timer{Name: name, Run: r.Int(), Due: r.Int()}
	}
	return nil
}

// Busy reports whether another member's requests are under way here.
func (e *Engine) Busy() bool { return e.ordersRunning.Load() > 0 }
