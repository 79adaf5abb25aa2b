package command

import (
	"slices"

	"gridis/resp"
	"gridis/store"
	"gridis/tenant"
)

// forward has another member run a request, and along with it as many of the next as may go at
// once: a window. The others' answers wait in their places in the batch.
//
// Requests for one partition stay in order, because they go to one member, which runs none after it has declined one.
func (cl *Client) forward(p *pending, d destination, to uint64) error {
	first := cl.newOrder(p, d, to)
	first.caching = cl.HasCachingException()
	window, orders := []*pending{p}, []*order{first}
	if p.Spec.mayShareWindow() && d.manner == atLeader && !cl.Direct {
		window, orders = cl.widen(window, orders)
	}
	cl.exchange(orders, false)

	for i, o := range orders {
		if o.fate == answered && o.fill {
			cl.fillNear(o)
		}
		if i > 0 && o.fate != notRun {
			window[i].order = o
			cl.work.answered++
		}
	}
	if first.fate == notRun {
		return tenant.ErrStandby
	}
	if p.Spec.id == "watch" && cl.Multi == nil {
		cl.watch.note(cl.envoy.Load().linkTo(to), d.slot)
	}
	if p.Spec.id == "exec" {
		cl.EndMulti()
	}
	cl.adopt(p.Spec, first)
	return nil
}

func (s *Spec) mayShareWindow() bool { return !s.Is(Blocking|Immediate) && s.Scope <= ScopeTenant }

func (cl *Client) newOrder(p *pending, d destination, to uint64) *order {
	o := &order{destination: d, words: p.Words, to: to, writes: p.Spec.writes()}
	if cl.wantsFill(p) {
		o.fill, o.ticket = true, cl.tenant.Near().Miss(cl.tx.DB(), p.Args()[0])
	}
	if p.Spec.id == "exec" && cl.Multi != nil {
		for _, r := range cl.Multi.Queue {
			o.queue, o.writes = append(o.queue, r.Words), o.writes || r.Spec.writes()
		}
	}
	return o
}

func (s *Spec) writes() bool { return s.Is(Write | MayReplicate | Defines | Tunes) }

func (cl *Client) widen(window []*pending, orders []*order) ([]*pending, []*order) {
	var leaders [store.ShardCount]uint64 // asked once, lest one partition's requests go two ways
	leaders[orders[0].shards.First()] = orders[0].to
	for i := cl.work.next; i < len(cl.work.batch) && !cl.tenant.Pause.Active(); i++ {
		p := &cl.work.batch[i]
		if p.order != nil {
			continue
		}
		if p.err != nil || !p.Spec.mayShareWindow() {
			break
		}
		d, err := cl.destination(p.Request)
		if err != nil || d.manner != atLeader {
			break
		}
		leader := &leaders[d.shards.First()]
		if *leader == 0 {
			*leader = cl.locate(d)
		}
		if *leader == 0 {
			break
		}
		if p.err = cl.admit(p); p.err != nil {
			break
		}
		window, orders = append(window, p), append(orders, cl.newOrder(p, d, *leader))
	}
	return window, orders
}

// retryReads lets reads whose answers were lost be sent again, unless a later write may have been applied.
func retryReads(orders []*order) {
	for _, o := range slices.Backward(orders) {
		if o.writes && o.fate != notRun {
			return
		}
		if o.fate == uncertain {
			o.fate = notRun
		}
	}
}

// adopt makes another member's answer our reply, and counts it here too.
func (cl *Client) adopt(s *Spec, o *order) {
	if cl.work.reply.Raw(o.reply); o.to == cl.engine.Cluster.Self() {
		return
	}
	cl.work.meter.count(s)
	if err := errorIn(o.reply); err != "" {
		cl.tenant.Stats.Update(cl.work.stripe, func(totals *tenant.Totals) {
			totals.CountError(err.Code())
			totals.Command(s.id).Failed++
		})
	}
}

// errorIn is "" unless the reply is an error.
func errorIn(reply []byte) resp.Error {
	if len(reply) == 0 || reply[0] != byte(resp.TypeError) {
		return ""
	}
	token, _, _ := resp.NextToken(reply)
	return resp.Error(token.Text)
}

func errorReply(err error) []byte {
	var w resp.Writer
	w.Error(string(ReplyFor(err)))
	return w.Bytes()
}
