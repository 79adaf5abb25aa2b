package cluster

import (
	"cmp"
	"time"

	"gridis/cluster/peer"
	"gridis/cluster/topology"
	"gridis/internal/longlock"
	"gridis/store"
	"gridis/store/codec"
	"gridis/tenant"
	"gridis/tenant/near"
)

// A leaseHolder keeps this member's near caches, and one lease for each partition that any cache in use needs.
type leaseHolder struct {
	node   *Node
	caches map[*tenant.Tenant]*heldCache
	leases [topology.Partitions]*heldLease
}

type heldCache struct {
	*near.Cache
	wantedAt time.Time
}

// A heldLease is this member's lease on one partition. It ends when the leader changes, its stream closes, or it
// covers nothing.
type heldLease struct {
	lease  *near.Lease
	leader uint64
	stream *peer.Stream

	mu      longlock.RWMutex     // held while waiting for the shards of the caches
	covered map[uint64]*coverage // by tenant; nil once the lease has ended
}

// coverage is the shards of one tenant's cache that a lease covers.
type coverage struct {
	cache  *near.Cache
	shards store.Shards
	// asked is when the leader was told of it. It is in force from the grant of that request, or of a later one.
	asked   near.Instant
	inForce bool
}

// renewLeases runs until the node closes.
func (n *Node) renewLeases() {
	h := &leaseHolder{node: n, caches: map[*tenant.Tenant]*heldCache{}}
	n.every(leaseRenewal, nil, func() {
		inUse := h.updateCaches()
		for i, p := range n.partitions {
			h.leases[i] = h.renew(p, h.leases[i], inUse)
		}
	})
	for t := range h.caches {
		t.SetNear(nil)
	}
	for _, l := range h.leases {
		l.end()
	}
}

// updateCaches gives each tenant the near cache that its profile asks for, and returns the tenants whose caches are in use.
func (h *leaseHolder) updateCaches() (inUse []*tenant.Tenant) {
	n, now := h.node, time.Now()
	for t, c := range h.caches {
		if n.engine.Tenants.Numbered(t.Number()) != t || n.nearCacheBytes(t) == 0 {
			t.SetNear(nil)
			c.Drop(store.AllShards)
			delete(h.caches, t)
		}
	}
	for _, t := range n.engine.Tenants.All() {
		size, c := n.nearCacheBytes(t), h.caches[t]
		if size == 0 {
			continue
		}
		if c == nil {
			c = &heldCache{near.New(t.Seed(), n.leaseClock), now}
			h.caches[t] = c
		}
		c.Configure(size, t.Options().Packing)
		t.SetNear(c.Cache)
		if c.Wanted() {
			c.wantedAt = now
			n.sendHits(t, c.Cache)
		}
		if now.Sub(c.wantedAt) < leaseIdle {
			inUse = append(inUse, t)
		}
	}
	return inUse
}

func (n *Node) nearCacheBytes(t *tenant.Tenant) int64 {
	if t.IsDefault() {
		return cmp.Or(t.Profile().NearCache, n.options.NearCacheBytes)
	}
	return t.Profile().NearCache
}

// renew asks for a partition's lease, for the tenants that have shards in it. It returns the lease, or nil for none.
func (h *leaseHolder) renew(p *partition, l *heldLease, tenants []*tenant.Tenant) *heldLease {
	n := h.node
	var wanted map[uint64]coverage
	for _, t := range tenants {
		if shards := p.shardsOf(t); shards != 0 {
			if wanted == nil {
				wanted = make(map[uint64]coverage, len(tenants))
			}
			wanted[t.Number()] = coverage{cache: h.caches[t].Cache, shards: shards}
		}
	}
	leader := n.leaderOf(p.number)
	if l != nil && (len(wanted) == 0 || l.leader != leader || l.isEnded()) {
		l.end()
		l = nil
	}
	if l == nil && len(wanted) > 0 {
		l = n.openLease(leader)
	}
	if l != nil {
		l.ask(p.number, wanted, n.leaseClock.Now())
	}
	return l
}

// openLease returns nil if the leader cannot be reached.
func (n *Node) openLease(leader uint64) *heldLease {
	l := &heldLease{lease: near.NewLease(), leader: leader, covered: map[uint64]*coverage{}}
	if l.stream = n.openControl(leader, serviceLease, l); l.stream == nil {
		return nil
	}
	return l
}

// ask renews the lease, and tells the leader how what it covers is to change.
func (l *heldLease) ask(partition int, wanted map[uint64]coverage, now near.Instant) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.covered == nil {
		return
	}
	message := codec.Record{askLease}.Int(int64(partition)).Int(int64(now))
	for number, c := range l.covered {
		if w := wanted[number]; w.cache != c.cache || w.shards != c.shards {
			c.cache.Uncover(c.shards, l.lease)
			delete(l.covered, number)
			message = message.Int(int64(number)).Int(0)
		}
	}
	for number, w := range wanted {
		if l.covered[number] == nil {
			l.covered[number] = &coverage{cache: w.cache, shards: w.shards, asked: now}
			message = message.Int(int64(number)).Int(int64(w.shards))
		}
	}
	l.stream.Send(message)
}

// Receive implements peer.Receiver.
func (l *heldLease) Receive(message []byte) {
	l.mu.Lock()
	defer l.mu.Unlock()
	switch {
	case l.covered == nil:
	case message[0] == askInvalidation:
		near.Invalidate(message[1:], l.cacheOf)
		l.stream.Send([]byte{ackInvalidation})
	case message[0] == askUncover:
		r := codec.Read(message[1:])
		number := uint64(r.Int())
		if c := l.covered[number]; c != nil {
			c.cache.Uncover(c.shards, l.lease)
			delete(l.covered, number)
		}
		l.stream.Send([]byte{ackInvalidation})
	default:
		r := codec.Read(message[1:])
		asked := near.Instant(r.Int())
		for _, c := range l.covered {
			if !c.inForce && c.asked <= asked {
				c.cache.Cover(c.shards, l.lease)
				c.inForce = true
			}
		}
		l.lease.Extend(asked.Add(leaseUsed))
	}
}

func (l *heldLease) cacheOf(tenant uint64) (*near.Cache, store.Shards) {
	if c := l.covered[tenant]; c != nil {
		return c.cache, c.shards
	}
	return nil, 0
}

// Closed implements peer.Receiver.
func (l *heldLease) Closed() { l.finish() }

func (l *heldLease) finish() {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, c := range l.covered {
		c.cache.Uncover(c.shards, l.lease)
	}
	l.covered = nil
}

func (l *heldLease) end() {
	if l != nil {
		l.finish()
		l.stream.Send([]byte{endLease})
		l.stream.Close()
	}
}

func (l *heldLease) isEnded() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.covered == nil
}
