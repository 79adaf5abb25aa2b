package cluster

import (
	"cmp"
	"encoding/binary"
	"sync"

	"gridis/cluster/peer"
	"gridis/cluster/topology"
	"gridis/store"
	"gridis/tenant"
	"gridis/tenant/near"
)

// A leaseHolder is one tenant's near cache on this member, with its leases.
type leaseHolder struct {
	cache  *near.Cache
	leases [topology.Partitions]*heldLease
}

// A heldLease is a near cache's lease on one partition. It ends when the leader changes or its stream closes.
type heldLease struct {
	cache  *near.Cache
	shards store.Shards
	leader uint64
	stream *peer.Stream

	mu             sync.Mutex
	granted, ended bool
}

// renewLeases runs until the node closes. It gives each tenant the near cache that its profile asks for, and
// renews that cache's leases.
func (n *Node) renewLeases() {
	holders := map[*tenant.Tenant]*leaseHolder{}
	defer func() {
		for t, l := range holders {
			l.close(t)
		}
	}()
	n.every(leaseRenewal, nil, func() {
		for t, l := range holders {
			if n.engine.Tenants.Numbered(t.Number()) != t || n.nearCacheBytes(t) == 0 {
				l.close(t)
				delete(holders, t)
			}
		}
		for _, t := range n.engine.Tenants.All() {
			size := n.nearCacheBytes(t)
			if size == 0 {
				continue
			}
			if holders[t] == nil {
				holders[t] = &leaseHolder{cache: near.New(t.Seed(), n.leaseClock)}
			}
			l := holders[t]
			l.cache.Configure(size, t.Options().Packing)
			t.SetNear(l.cache)
			n.renewAll(t, l)
		}
	})
}

func (n *Node) nearCacheBytes(t *tenant.Tenant) int64 {
	if t.IsDefault() {
		return cmp.Or(t.Profile().NearCache, n.options.NearCacheBytes)
	}
	return t.Profile().NearCache
}

func (l *leaseHolder) close(t *tenant.Tenant) {
	t.SetNear(nil)
	for _, one := range l.leases {
		one.end()
	}
	l.cache.Drop(store.AllShards)
}

func (n *Node) renewAll(t *tenant.Tenant, l *leaseHolder) {
	for i, p := range n.partitions {
		if one := l.leases[i]; one != nil && (one.isEnded() || one.shards != p.shardsOf(t) || one.leader != n.Leader(t, i)) {
			one.end()
			l.leases[i] = nil
		}
	}
	for i, p := range n.partitions {
		if shards := p.shardsOf(t); l.leases[i] == nil && shards != 0 {
			l.leases[i] = n.openLease(&heldLease{cache: l.cache, shards: shards, leader: n.Leader(t, i)})
		}
		if one := l.leases[i]; one != nil {
			message := binary.LittleEndian.AppendUint64([]byte{askLease, byte(i)}, t.Number())
			one.stream.Send(binary.LittleEndian.AppendUint64(message, uint64(n.leaseClock.Now())))
		}
	}
}

// openLease returns nil if the leader cannot be reached.
func (n *Node) openLease(l *heldLease) *heldLease {
	if link := n.mesh.Link(l.leader, peer.Control); link != nil {
		if l.stream = link.Open(serviceLease, l); l.stream != nil {
			return l
		}
	}
	return nil
}

// Receive implements peer.Receiver.
func (l *heldLease) Receive(message []byte) {
	l.mu.Lock()
	defer l.mu.Unlock()
	switch {
	case l.ended:
	case message[0] == askInvalidation:
		l.cache.Invalidate(message[1:], l.shards)
		l.stream.Send([]byte{ackInvalidation})
	default:
		if !l.granted {
			l.cache.Drop(l.shards) // entries cached before this lease may be stale
		}
		l.granted = true
		l.cache.Lease(l.shards, near.Instant(binary.LittleEndian.Uint64(message[1:])).Add(leaseUsed))
	}
}

// Closed implements peer.Receiver.
func (l *heldLease) Closed() { l.finish() }

func (l *heldLease) finish() {
	l.mu.Lock()
	defer l.mu.Unlock()
	if !l.ended {
		l.ended = true
		l.cache.Drop(l.shards)
	}
}

func (l *heldLease) end() {
	if l != nil {
		l.finish()
		l.stream.Close()
	}
}

func (l *heldLease) isEnded() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.ended
}
