package cluster

import (
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"gridis/cluster/peer"
	"gridis/store"
	"gridis/store/codec"
	"gridis/tenant"
)

// This file evicts from shards that several members lead. The member whose write needs room picks a leader in
// proportion to the bytes that each has, so that all sweep their keys at one pace, as the shards of one node do. If that
// leader's keys are clearly worth more than another's, it only sweeps, and another evicts.

const (
	evictTimeout = 500 * time.Millisecond
	// candidatesLife is how long a leader's word on the worth of its keys is trusted.
	candidatesLife = 2 * time.Second
)

// candidates describes the keys that a leader would evict next.
type candidates struct {
	worth int64
	exist bool
	asked time.Time
}

// An evictor is a member that leads some of the shards to evict from.
type evictor struct {
	member uint64
	bytes  int64
	candidates
}

// Evict implements tenant.Cluster.
func (n *Node) Evict(t *tenant.Tenant, among store.Shards, bytes int64, needed func() bool) bool {
	n.usage.mu.Lock()
	c := n.usage.of(t.Number())
	n.usage.mu.Unlock()
	c.evicting.Lock()
	defer c.evicting.Unlock()
	ask := func(member uint64, bytes int64) { c.candidates[member] = n.askToEvict(member, t, among, bytes) }
	if !needed() {
		return true // another writer has made room meanwhile
	}
	evictors := n.evictors(t, among)
	for i := range evictors {
		e := &evictors[i]
		if known := c.candidates[e.member]; time.Since(known.asked) > candidatesLife || !known.exist {
			ask(e.member, 0)
		}
		e.candidates = c.candidates[e.member]
	}
	evictors = slices.DeleteFunc(evictors, func(e evictor) bool { return !e.exist })
	if len(evictors) == 0 || !needed() {
		return len(evictors) > 0
	}
	chosen, cheap := pickByBytes(evictors), leastValued(evictors)
	if !slices.Contains(cheap, chosen) {
		ask(chosen.member, 0)
		chosen = pickByBytes(cheap)
	}
	ask(chosen.member, bytes)
	return true // if it had nothing after all, the next call asks it again, and leaves it out
}

// evictors lists the leaders of some shards that hold anything in them.
func (n *Node) evictors(t *tenant.Tenant, among store.Shards) (evictors []evictor) {
	for i := range among.All() {
		leader, bytes := n.Leader(t, i), t.SizeOf(1<<i)
		if leader == 0 || bytes == 0 {
			continue
		}
		at := slices.IndexFunc(evictors, func(e evictor) bool { return e.member == leader })
		if at < 0 {
			at, evictors = len(evictors), append(evictors, evictor{member: leader})
		}
		evictors[at].bytes += bytes
	}
	return evictors
}

// leastValued returns the evictors whose keys are worth at most a quarter more than the cheapest.
func leastValued(evictors []evictor) []evictor {
	least := evictors[0].worth
	for _, e := range evictors {
		least = min(least, e.worth)
	}
	return slices.DeleteFunc(slices.Clone(evictors), func(e evictor) bool { return e.worth-least > least/4 })
}

func pickByBytes(evictors []evictor) (picked evictor) {
	var total int64
	for _, e := range evictors {
		total += e.bytes
		if rand.Int64N(total) < e.bytes {
			picked = e
		}
	}
	return picked
}

// Refresh implements tenant.Cluster.
func (n *Node) Refresh(t *tenant.Tenant) {
	var asking sync.WaitGroup
	for _, member := range n.liveOthers() {
		asking.Go(func() { n.askToEvict(member, t, 0, 0) })
	}
	n.engine.Tenants.Recount()
	asking.Wait()
}

// askToEvict has a member run Tenant.EvictBatch, and takes the figures that it then reports.
func (n *Node) askToEvict(member uint64, t *tenant.Tenant, among store.Shards, bytes int64) candidates {
	request := codec.Record(nil).Int(int64(t.Number())).Int(int64(among)).Int(bytes)
	var reply []byte
	if member == n.Self() {
		reply = n.evictBatch(request)
	} else {
		reply = n.call(member, serviceEvict, request, evictTimeout)
	}
	if len(reply) == 0 {
		return candidates{}
	}
	r := codec.Read(reply)
	found := candidates{r.Int(), r.Bool(), time.Now()}
	n.receiveUsage(member, readUsageReport(r.Rest()))
	return found
}

// serveEvict is the other end of askToEvict.
func (n *Node) serveEvict(s *peer.Stream) peer.Receiver {
	return receiveOnce(func(request []byte) {
		if request != nil {
			n.running.Go(func() { s.Send(n.evictBatch(request)) })
		}
	})
}

func (n *Node) evictBatch(request []byte) (reply []byte) {
	r := codec.Read(request)
	t, among, bytes := n.engine.Tenants.Numbered(uint64(r.Int())), store.Shards(r.Int()), r.Int()
	if t == nil {
		return nil
	}
	var next candidates
	if among != 0 {
		next.worth, next.exist = t.EvictBatch(tenant.Background{Clock: n.engine.Clock}, among, bytes)
	}
	return append(codec.Record(nil).Int(next.worth).Bool(next.exist), n.sendUsage(false, t)...)
}
