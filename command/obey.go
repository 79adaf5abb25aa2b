package command

import (
	"slices"
	"time"

	"gridis/store"
	"gridis/store/codec"
	"gridis/tenant"
)

// This file is how a shadow runs its orders.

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
