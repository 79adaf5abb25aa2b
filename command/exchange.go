package command

import (
	"cmp"
	"slices"

	"gridis/store/codec"
)

// A trip is the orders that go to one member together.
type trip struct {
	link              *link
	orders            []*order
	parked, unblocked bool
}

// exchange sends orders, and waits for their answers. In a race, the first answer ends the others' blocking.
func (cl *Client) exchange(orders []*order, race bool) {
	var members []uint64
	for _, o := range orders {
		if !slices.Contains(members, o.to) {
			members = append(members, o.to)
		}
	}
	cl.visit(members, orders, race)
}

// visit is exchange, and also waits for members that have no orders to have heard all that they were told.
func (cl *Client) visit(members []uint64, orders []*order, race bool) {
	e := cl.ownEnvoy()
	e.restate()
	var trips []*trip
	for _, member := range members {
		t, message := new(trip), codec.Record{sayOrders}
		for _, o := range orders {
			if o.to == member {
				t.orders, message = append(t.orders, o), o.append(message)
			}
		}
		if t.link = e.send(member, message); t.link != nil {
			trips = append(trips, t)
		}
	}
	if len(trips) == 0 {
		return
	}
	host{cl}.HandOver()
	cl.settleMeter()
	x := &journey{client: cl, envoy: e, trips: trips, race: race, over: race && len(trips) < len(members)}
	for x.poll(); len(x.trips) > 0 && (!x.parked || x.over); x.poll() {
		<-e.bell
	}
	if len(x.trips) > 0 {
		x.park()
	}
	cl.skipMeter()
}

// A journey is the trips that have yet to end.
type journey struct {
	client *Client
	envoy  *envoy
	trips  []*trip

	race, parked bool
	over         bool // the race is: a member has answered, or is out of reach
}

func (x *journey) poll() {
	x.trips = slices.DeleteFunc(x.trips, func(t *trip) bool {
		message, pinned, parked, lost := t.link.news()
		if t.parked, x.parked = t.parked || parked, x.parked || parked; len(pinned) > 0 {
			x.client.pinned = pinned
		}
		if message == nil && !lost {
			return false
		}
		x.end(t, message)
		return true
	})
	for _, t := range x.trips {
		if x.over && t.parked && !t.unblocked {
			t.unblocked = t.link.unblock(errTimedOut)
		}
	}
}

// end takes a trip's answers, of which there are none if its link was lost.
func (x *journey) end(t *trip, message []byte) {
	r, db := codec.Read(message), 0
	if x.over = x.race; message != nil {
		db = int(r.Int())
		x.client.closing = r.Bool() || x.client.closing
	}
	for _, o := range t.orders {
		if message == nil {
			o.answer = answer{fate: uncertain, reply: errorReply(ErrUncertain)}
		} else {
			o.answer = readAnswer(&r)
		}
		if o.fate == answered && len(o.queue) > 0 {
			x.client.tx.Select(db)
		}
	}
	retryReads(t.orders)
}

// park waits as a blocked client does, since its command is blocked elsewhere.
func (x *journey) park() {
	cl, links := x.client, []*link{}
	for _, t := range x.trips {
		links = append(links, t.link)
	}
	cl.setUnblock(func(reason error) (sent bool) {
		for _, l := range links {
			sent = l.unblock(cmp.Or[error](reason, errTimedOut)) || sent
		}
		return sent
	})
	defer cl.setUnblock(nil)
	if cl.running != nil {
		cl.running.replyStart = 0 // the earlier replies are about to leave
	}
	cl.whileParked(func() {
		for gone := cl.gone; len(x.trips) > 0; x.poll() {
			select {
			case <-x.envoy.bell:
			case <-gone:
				gone, cl.closing = nil, true
				x.abandon()
			}
		}
	})
}

// abandon is for a client that has gone: its shadows go too, and nobody is answered.
func (x *journey) abandon() {
	for _, t := range x.trips {
		t.link.close()
		for _, o := range t.orders {
			o.answer = answer{fate: answered}
		}
	}
	x.trips = nil
}
