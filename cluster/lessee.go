package cluster

import (
	"cmp"
	"encoding/binary"
	"sync"

	"gridis/cluster/peer"
	"gridis/cluster/plan"
	"gridis/store"
	"gridis/tenant"
	"gridis/tenant/near"
)

// A lessee is one tenant's near cache on this member, with its leases.
type lessee struct {
	cache  *near.Cache
	leases [plan.Partitions]*lease
}

// A lease is the cache's end of one. It is good for one leader, and one stream.
type lease struct {
	cache  *near.Cache
	shards store.Shards
	leader uint64
	stream *peer.Stream

	mu             sync.Mutex
	granted, ended bool
}

// keepLeases gives each tenant the cache that its plan asks for, and renews the leases.
func (n *Node) keepLeases() {
	lessees := map[*tenant.Tenant]*lessee{}
	defer func() {
		for t, l := range lessees {
			l.close(t)
		}
	}()
	n.every(leaseRenewal, nil, func() {
		for t, l := range lessees {
			if n.engine.Tenants.Numbered(t.Number()) != t || n.nearCacheBytes(t) == 0 {
				l.close(t)
				delete(lessees, t)
			}
		}
		for _, t := range n.engine.Tenants.All() {
			size := n.nearCacheBytes(t)
			if size == 0 {
				continue
			}
			if lessees[t] == nil {
				lessees[t] = &lessee{cache: near.New(t.Seed(), n.leaseClock)}
			}
			l := lessees[t]
			l.cache.Configure(size, t.Options().Packing)
			t.SetNear(l.cache)
			n.renewAll(t, l)
		}
	})
}

func (n *Node) nearCacheBytes(t *tenant.Tenant) int64 {
	if t.IsDefault() {
		return cmp.Or(t.Plan().NearCache, n.options.NearCacheBytes)
	}
	return t.Plan().NearCache
}

func (l *lessee) close(t *tenant.Tenant) {
	t.SetNear(nil)
	for _, one := range l.leases {
		one.end()
	}
	l.cache.Drop(store.AllShards)
}

func (n *Node) renewAll(t *tenant.Tenant, l *lessee) {
	for i, p := range n.partitions {
		if one := l.leases[i]; one != nil && (one.isEnded() || one.shards != p.shardsOf(t) || one.leader != n.Leader(t, i)) {
			one.end()
			l.leases[i] = nil
		}
	}
	for i, p := range n.partitions {
		if shards := p.shardsOf(t); l.leases[i] == nil && shards != 0 {
			l.leases[i] = n.openLease(&lease{cache: l.cache, shards: shards, leader: n.Leader(t, i)})
		}
		if one := l.leases[i]; one != nil {
			message := binary.LittleEndian.AppendUint64([]byte{askLease, byte(i)}, t.Number())
			one.stream.Send(binary.LittleEndian.AppendUint64(message, uint64(n.leaseClock.Now())))
		}
	}
}

// openLease returns nil if the leader cannot be reached.
func (n *Node) openLease(l *lease) *lease {
	if link := n.mesh.Link(l.leader, peer.Control); link != nil {
		if l.stream = link.Open(serviceLease, l); l.stream != nil {
			return l
		}
	}
	return nil
}

// Receive implements peer.Receiver.
func (l *lease) Receive(message []byte) {
	l.mu.Lock()
	defer l.mu.Unlock()
	switch {
	case l.ended:
	case message[0] == askInvalidation:
		l.cache.Forget(message[1:], l.shards)
		l.stream.Send([]byte{ackInvalidation})
	default:
		if !l.granted {
			l.cache.Drop(l.shards) // nothing from before can be vouched for
		}
		l.granted = true
		l.cache.Lease(l.shards, near.Instant(binary.LittleEndian.Uint64(message[1:])).Add(leaseUsed))
	}
}

// Closed implements peer.Receiver.
func (l *lease) Closed() { l.finish() }

func (l *lease) finish() {
	l.mu.Lock()
	defer l.mu.Unlock()
	if !l.ended {
		l.ended = true
		l.cache.Drop(l.shards)
	}
}

func (l *lease) end() {
	if l != nil {
		l.finish()
		l.stream.Close()
	}
}

func (l *lease) isEnded() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.ended
}
