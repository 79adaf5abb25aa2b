package cluster

import (
	"context"
	"encoding/binary"
	"sync"
	"sync/atomic"
	"time"

	"gridis/cluster/peer"
	"gridis/store"
	"gridis/tenant/near"
)

// A lease is a partition's promise to one near cache: until it runs out, no write
// shows before that cache has forgotten the key. The cache counts it from before
// it asks, and gives up sooner, so clocks may differ in rate by a tenth. Both ends read a
// near.Clock. The leader's timers stop during a suspend, which only makes it wait longer.
const (
	leaseGranted = 500 * time.Millisecond
	leaseUsed    = 450 * time.Millisecond
	leaseRenewal = 125 * time.Millisecond
)

// What a lease's stream carries, by the first byte. Grants and invalidations are in one order.
const (
	askLease        = iota // partition, tenant and the asker's time
	grantLease             // that time again
	askInvalidation        // changes
	ackInvalidation
)

// leaseGranter is a partition's side of its leases.
type leaseGranter struct {
	partition  *partition
	everLeased atomic.Bool

	mu      sync.Mutex
	leases  map[*grantedLease]struct{}
	stamped bool // the log's last entry says that there may be leases
}

// A grantedLease is the far end of one lease. Its granter's mutex guards it.
type grantedLease struct {
	node    *Node
	stream  *peer.Stream
	granter *leaseGranter
	tenant  uint64
	expires near.Instant
	unacked []func() // each settles an invalidation, once
}

func (l *leaseGranter) inherit(leased bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.stamped = leased; leased {
		l.everLeased.Store(true)
	}
}

func (l *leaseGranter) noteStamp() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.stamped = len(l.leases) > 0
	return l.stamped
}

// awaitOldLeases also ends the leases of this member's own last spell, whose holders have missed what came between.
func (l *leaseGranter) awaitOldLeases(ctx context.Context) {
	l.mu.Lock()
	leased := l.stamped
	for h := range l.leases {
		h.stream.Close()
	}
	l.leases = nil
	l.mu.Unlock()
	if leased {
		select {
		case <-time.After(leaseGranted):
		case <-ctx.Done():
		}
	}
	l.inherit(false) // its own last stamp may not have reached the log, so the first lease makes another
}

// invalidate returns a commit that succeeds once no cache can show the entries that a batch changes as they were.
func (l *leaseGranter) invalidate(data []byte) (all *store.Commit) {
	l.mu.Lock()
	defer l.mu.Unlock()
	var changes []byte
	var changesOf *grantedLease
	for h := range l.leases {
		left := h.expires.Sub(h.node.leaseClock.Now())
		if left <= 0 {
			delete(l.leases, h)
			h.stream.Close()
			continue
		}
		if changesOf == nil || changesOf.tenant != h.tenant {
			changes, changesOf = near.Invalidations(data, h.tenant), h
		}
		if len(changes) == 0 {
			continue
		}
		forgotten := store.NewCondition()
		settle := sync.OnceFunc(func() { forgotten.Settle(nil) })
		expiry := time.AfterFunc(left, settle)
		h.unacked = append(h.unacked, func() { expiry.Stop(); settle() })
		h.stream.Send(append([]byte{askInvalidation}, changes...))
		all = all.Later(forgotten)
	}
	return all
}

// Receive implements peer.Receiver.
func (h *grantedLease) Receive(message []byte) {
	if message[0] == askLease {
		h.renew(h.node.partitions[message[1]], binary.LittleEndian.Uint64(message[2:]), message[10:])
		return
	}
	h.granter.mu.Lock()
	settle := h.unacked[0]
	h.unacked = h.unacked[1:]
	h.granter.mu.Unlock()
	settle()
}

// Closed implements peer.Receiver. The cache may not know yet, so its lease must still run out.
func (*grantedLease) Closed() {}

func (h *grantedLease) renew(p *partition, tenant uint64, asked []byte) {
	l := &p.granter
	l.mu.Lock()
	_, known := l.leases[h]
	// One that was let go has missed invalidations, and must start again.
	if !p.isServed() || !known && h.granter != nil {
		l.mu.Unlock()
		h.stream.Close()
		return
	}
	if l.leases == nil {
		l.leases = map[*grantedLease]struct{}{}
	}
	l.leases[h], h.granter, h.tenant, h.expires = struct{}{}, l, tenant, h.node.leaseClock.Now().Add(leaseGranted)
	l.everLeased.Store(true)
	confirm := p.group.AppendNoop
	if l.stamped {
		confirm = p.group.Confirm
	}
	l.mu.Unlock()

	commit := confirm()
	grant := func() {
		if _, err := commit.Outcome(); err == nil {
			h.stream.Send(append([]byte{grantLease}, asked...))
		}
	}
	if !commit.Follow(grant) {
		grant()
	}
}
