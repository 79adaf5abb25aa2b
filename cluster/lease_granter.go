package cluster

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"gridis/cluster/peer"
	"gridis/store"
	"gridis/store/codec"
	"gridis/tenant"
	"gridis/tenant/near"
)

// A lease is a partition leader's promise to one member: until it expires, no write to the tenants that it covers is
// acknowledged or seen before that member's near cache has dropped the key. The holder counts the lease from before it
// asks, and uses less of it than the leader grants, so their clocks may differ in rate by a tenth.
// Both read a near.Clock. The leader's timers stop while its machine is suspended, which only makes it wait longer.
const (
	leaseGranted = 500 * time.Millisecond
	leaseUsed    = 450 * time.Millisecond
	leaseRenewal = 125 * time.Millisecond
	// leaseIdle is how long a member renews the leases of a near cache that no read has tried.
	leaseIdle = 10 * time.Second
)

// The messages on a lease's stream, by their first byte. Grants and invalidations share the
// stream, so they arrive in order.
const (
	askLease        = iota // the partition, the holder's clock reading, and the tenants whose covered shards change
	grantLease             // that reading again
	askInvalidation        // the keys to drop, as a batch of changes
	askUncover             // a tenant to cover no longer, because some of its shards are leaving the partition
	ackInvalidation        // of either
	endLease               // the holder has dropped all that the lease covered, so no write need wait for it to run out
)

// A leaseGranter grants the leases of a partition that this member leads, and invalidates their caches on each write.
type leaseGranter struct {
	partition  *partition
	everLeased atomic.Bool

	mu      sync.Mutex
	leases  map[*grantedLease]struct{}
	stamped bool // the stamp of the log's last entry says that there may be leases
	// unsent has the keys that have been written since the last call of invalidate, and dropped is that call's result.
	unsent  []byte
	dropped *store.Commit
}

// A grantedLease is the leader's record of one lease, and the receiver of its stream. Its granter's mutex guards it.
type grantedLease struct {
	node    *Node
	stream  *peer.Stream
	granter *leaseGranter
	tenants map[uint64]bool
	expires near.Instant
	unacked []func() // for each unacknowledged invalidation, oldest first, what lets its write go on
}

// Leased implements route.Cluster.
func (n *Node) Leased(t *tenant.Tenant, shards store.Shards) bool {
	for i := range partitionsOf(t, shards).All() {
		if n.partitions[i].granter.covers(t.Number()) {
			return true
		}
	}
	return false
}

// Invalidate implements route.Cluster.
func (n *Node) Invalidate(t *tenant.Tenant, shards store.Shards, changes []store.Change) (dropped *store.Commit) {
	if len(changes) > 0 {
		for i, own := range byPartition(t.Store, shards, changes) {
			n.partitions[i].granter.noteChanges(t.Number(), own)
		}
	}
	for i := range partitionsOf(t, shards).All() {
		dropped = dropped.Later(n.partitions[i].granter.invalidate())
	}
	return dropped
}

func (l *leaseGranter) inherit(leased bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.stamped = leased
	if leased {
		l.everLeased.Store(true)
	}
}

func (l *leaseGranter) noteStamp() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.stamped = len(l.leases) > 0
	return l.stamped
}

// awaitOldLeases runs before a new leader serves. If the log says that the last leader may have granted
// leases, it waits until they must have expired. It also closes those of this member's own last epoch, whose
// caches have missed the writes since.
func (l *leaseGranter) awaitOldLeases(ctx context.Context) {
	l.mu.Lock()
	leased := l.stamped
	for h := range l.leases {
		h.stream.Close()
	}
	l.leases, l.unsent = nil, nil
	l.mu.Unlock()
	if leased {
		select {
		case <-time.After(l.partition.node.leaseClock.Timer(leaseGranted)):
		case <-ctx.Done():
		}
	}
	// Its own last stamp may not have reached the log, so the next lease must write a new one.
	l.inherit(false)
}

// noteChanges has the next invalidate send their keys. Their shards must be locked, so that no cache can fill from them meanwhile.
func (l *leaseGranter) noteChanges(tenant uint64, changes []store.Change) {
	if len(changes) == 0 || !l.covers(tenant) {
		return
	}
	keys := near.Invalidations(tenant, changes) // outside the mutex, which the consensus loop takes
	l.mu.Lock()
	defer l.mu.Unlock()
	l.unsent = append(l.unsent, keys...)
}

// invalidate sends the keys that have been noted to every cache with a lease. The commit that it returns succeeds once
// each of them has acknowledged those and all earlier ones, or its lease has expired. It is nil if that is so already.
func (l *leaseGranter) invalidate() *store.Commit {
	if !l.everLeased.Load() {
		return nil
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if settled, _ := l.dropped.Outcome(); settled {
		l.dropped = nil
	}
	for h := range l.leases {
		switch {
		case h.expires <= h.node.leaseClock.Now():
			delete(l.leases, h)
			h.stream.Close()
		case len(l.unsent) > 0:
			l.dropped = l.dropped.Later(h.ask(append([]byte{askInvalidation}, l.unsent...)))
		}
	}
	l.unsent = nil
	return l.dropped
}

// uncover ends a tenant's part in every lease. Its commit is as that of invalidate.
func (l *leaseGranter) uncover(tenant uint64) (all *store.Commit) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for h := range l.leases {
		if h.tenants[tenant] {
			all = all.Later(h.uncover(tenant))
		}
	}
	return all
}

// uncover needs the granter's mutex. Invalidations go on, since the cache may use its lease until it hears.
func (h *grantedLease) uncover(tenant uint64) *store.Commit {
	return h.ask(codec.Record{askUncover}.Int(int64(tenant)))
}

// ask sends a message, and returns a commit that succeeds once that is acknowledged or the lease has expired. It needs
// the granter's mutex.
func (h *grantedLease) ask(message []byte) *store.Commit {
	forgotten := store.NewCondition()
	settle := sync.OnceFunc(func() { forgotten.Settle(nil) })
	expiry := time.AfterFunc(h.node.leaseClock.Timer(h.expires.Sub(h.node.leaseClock.Now())), settle)
	h.unacked = append(h.unacked, func() { expiry.Stop(); settle() })
	h.stream.Send(message)
	return forgotten
}

// covers reports whether any lease covers a tenant.
func (l *leaseGranter) covers(tenant uint64) bool {
	if !l.everLeased.Load() {
		return false
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	for h := range l.leases {
		if h.tenants[tenant] {
			return true
		}
	}
	return false
}

// Receive implements peer.Receiver.
func (h *grantedLease) Receive(message []byte) {
	if message[0] == askLease {
		h.renew(codec.Read(message[1:]))
		return
	}
	if h.granter == nil {
		return // it was refused
	}
	h.granter.mu.Lock()
	answered := h.unacked
	if message[0] == endLease {
		delete(h.granter.leases, h)
	} else {
		answered = answered[:1]
	}
	h.unacked = h.unacked[len(answered):]
	h.granter.mu.Unlock()
	for _, settle := range answered {
		settle()
	}
}

// Closed implements peer.Receiver. The cache may not know yet, so its lease must still run out.
func (*grantedLease) Closed() {}

func (h *grantedLease) renew(request codec.Reader) {
	p, asked := h.node.partitions[request.Int()], request.Int()
	l := &p.granter
	l.mu.Lock()
	_, known := l.leases[h]
	// A lease that has been dropped has missed invalidations, so its cache must start again on a new stream.
	if !p.isServed() || !known && h.granter != nil {
		l.mu.Unlock()
		h.stream.Close()
		return
	}
	if l.leases == nil {
		l.leases = map[*grantedLease]struct{}{}
	}
	l.leases[h], h.granter, h.expires = struct{}{}, l, h.node.leaseClock.Now().Add(leaseGranted)
	for len(request.Rest()) > 0 {
		tenant, shards := uint64(request.Int()), store.Shards(request.Int())
		switch t := h.node.engine.Tenants.Numbered(tenant); {
		case shards == 0:
			delete(h.tenants, tenant)
		case t == nil || !(t.Store.Led() & p.shardsOf(t)).Covers(shards):
			h.uncover(tenant) // it arrives before the grant
		default:
			h.tenants[tenant] = true
		}
	}
	l.everLeased.Store(true)
	confirm := p.group.AppendNoop
	if l.stamped {
		confirm = p.group.Confirm
	}
	l.mu.Unlock()

	commit := confirm()
	grant := func() {
		if _, err := commit.Outcome(); err == nil {
			h.stream.Send(codec.Record{grantLease}.Int(asked))
		}
	}
	if !commit.Follow(grant) {
		grant()
	}
}
