package command

import (
	"net"
	"slices"
	"sync"
	"time"

	"gridis/pubsub"
	"gridis/resp"
	"gridis/scripting"
	"gridis/store"
	"gridis/store/codec"
	"gridis/tenant"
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

func (s *shadow) runOrders(r *codec.Reader) {
	var orders []order
	for len(r.Rest()) > 0 {
		orders = append(orders, readOrder(r))
	}
	cl, db := s.client, 0
	if s.standing == nil && cl.outbox.begin() {
		cl.work = shadowWorkspaces.Get().(*Workspace)
		defer s.finish()
		defer cl.tx.Select(cl.tx.DB()) // only a standing may change it for good
		s.obey(orders)
		db = cl.tx.DB()
	}
	message := codec.Record{sayAnswers}.Int(int64(db)).Bool(cl.closing)
	for i := range orders {
		message = orders[i].answer.append(message)
	}
	s.stream.Send(message)
}

// finish lets through the pushes that had to wait for the answers.
func (s *shadow) finish() {
	cl := s.client
	cl.settleMeter()
	cl.flush(true)
	cl.work.batch, cl.call.Words, cl.call.Args = cl.work.batch[:0], nil, nil
	shadowWorkspaces.Put(cl.work)
	cl.work = nil
}

// obey runs orders until one is declined or the replies are large, and waits for their commits.
func (s *shadow) obey(orders []order) {
	cl, w := s.client, s.client.work
	cl.engine.ordersRunning.Add(1)
	defer cl.engine.ordersRunning.Add(-1)
	w.meter.start(0)
	w.reply.Protocol, w.waitingSince = cl.protocol, time.Time{}
	commits, replies := make([]*store.Commit, 0, len(orders)), []byte(nil)
	for i := range orders {
		if i%maxBatch == 0 {
			s.prepare(orders[i:min(i+maxBatch, len(orders))])
		}
		o, start := &orders[i], len(replies)
		if len(replies) > maxReusedBytes || cl.outbox.isAborted() || !s.run(o, &w.batch[i%maxBatch]) {
			break
		}
		replies = append(replies, w.reply.Bytes()...)
		o.fate, o.reply, commits = answered, replies[start:], append(commits, cl.awaited)
		w.reply.Truncate(0)
		cl.awaited = nil
	}
	w.reply.Truncate(0)
	cl.awaited = nil
	cl.settleMeter()
	for i, commit := range commits {
		if err := commit.Wait(); err != nil {
			orders[i].answer = answer{fate: uncertain, reply: errorReply(err)}
		}
	}
}

func (s *shadow) prepare(orders []order) {
	cl, w := s.client, s.client.work
	w.batch, w.places = slices.Grow(w.batch[:0], len(orders))[:len(orders)], w.places[:0]
	for i := range orders {
		p := &w.batch[i]
		*p = pending{}
		if p.Request, p.err = cl.engine.Table.Resolve(orders[i].words); p.err == nil {
			cl.place(p)
		}
	}
	cl.tenant.Store.Prefetch(cl.tx.DB(), w.places)
}

// run reports false if the order is declined.
func (s *shadow) run(o *order, p *pending) bool {
	cl := s.client
	if cl.last, cl.caching = p.Spec, 0; o.caching {
		cl.MakeCachingException()
	}
	err := cl.admit(p)
	if err == nil && p.Spec.id == "exec" {
		err = s.queue(o.queue)
	}
	switch {
	case err != nil:
	case o.part != "":
		err = cl.servePart(p.Request, o)
	default:
		if err = cl.serve(p, o.destination); err == nil && o.fill {
			o.entry = cl.copyForNear(p)
		}
	}
	if err != nil && err != tenant.ErrStandby {
		cl.refuse(p.Spec, err)
	}
	cl.Multi = nil
	return err != tenant.ErrStandby
}

func (s *shadow) queue(commands [][][]byte) error {
	s.client.Multi = new(Multi)
	for _, words := range commands {
		r, err := s.client.engine.Table.Resolve(words)
		if err != nil {
			return err
		}
		s.client.Multi.Queue = append(s.client.Multi.Queue, r)
	}
	return nil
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
