package cluster

import (
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"gridis/cluster/topology"
	"gridis/internal/longlock"
	"gridis/internal/notify"
	"gridis/store"
	"gridis/store/codec"
	"gridis/tenant"
)

// This file tells every member the size of each shard of each tenant, and how much room each member has. A member
// reports only the tenants whose figures have changed: each reportPeriod, and sooner as writes use up the room.

// A usageReport is a member's memory, and its figures for some tenants.
type usageReport struct {
	sequence int64
	full     bool  // it has every tenant, and does not follow on from an earlier report
	room     int64 // what is left of maxmemory, or tenant.Unlimited
	limit    int64 // its maxmemory
	tenants  map[uint64]tenantUsage
}

// tenantUsage is one member's figures for one tenant.
type tenantUsage struct {
	tenant.Replica
	led   store.Shards
	sizes [store.ShardCount]int64 // of the shards that it leads
}

func (r *usageReport) encode() codec.Record {
	record := codec.Record(nil).Int(r.sequence).Bool(r.full).Int(r.room).Int(r.limit)
	for number, u := range r.tenants {
		record = record.Int(int64(number)).Int(int64(u.Shards)).Int(u.Allowance).Int(int64(u.led))
		for i := range u.led.All() {
			record = record.Int(u.sizes[i])
		}
	}
	return record
}

func readUsageReport(message []byte) *usageReport {
	from := codec.Read(message)
	r := &usageReport{from.Int(), from.Bool(), from.Int(), from.Int(), map[uint64]tenantUsage{}}
	for len(from.Rest()) > 0 && from.Err() == nil {
		number := uint64(from.Int())
		u := tenantUsage{Replica: tenant.Replica{Shards: store.Shards(from.Int()), Allowance: from.Int()}, led: store.Shards(from.Int())}
		for i := range u.led.All() {
			u.sizes[i] = from.Int()
		}
		r.tenants[number] = u
	}
	return r
}

// usage is what this member has told the others of its memory, and heard of theirs.
type usage struct {
	due    chan struct{}
	resend atomic.Bool  // the next report must be full
	credit atomic.Int64 // the bytes that may be written before a report is due

	sending  sync.Mutex
	sequence int64
	sent     map[uint64]tenantUsage
	sentRoom int64

	mu      sync.Mutex
	members map[uint64]memberUsage
	live    []uint64 // the other members whose allowances count
	tenants map[uint64]*clusterUsage
}

type memberUsage struct{ sequence, room, limit int64 }

// clusterUsage is all members' figures for one tenant.
type clusterUsage struct {
	sizes     [store.ShardCount]int64
	replicas  map[uint64]memberReplica
	heard     time.Time
	published *tenant.Tenant // nil until the definitions here have the tenant

	evicting longlock.RWMutex // guards candidates, and is held while waiting for other members
	// candidates is what each leader last said of its keys that are next to be evicted.
	candidates map[uint64]candidates
}

type memberReplica struct {
	tenant.Replica
	sequence int64
}

func (u *usage) init() {
	u.due, u.members, u.tenants = make(chan struct{}, 1), map[uint64]memberUsage{}, map[uint64]*clusterUsage{}
	u.sent = map[uint64]tenantUsage{}
}

// noteWritten counts the bytes of a write, or of a follower's copy of one.
func (u *usage) noteWritten(bytes int) {
	if u.credit.Add(-int64(bytes)) < 0 {
		u.hasten()
	}
}

func (u *usage) hasten() { notify.Send(u.due) }

// reportUsage runs until the node closes.
func (n *Node) reportUsage() {
	// A full report makes up for any that a member has had to drop, having no such tenant.
	const fullPeriod = 10 * time.Second
	var fullAt time.Time
	n.every(reportPeriod, n.usage.due, func() {
		full := n.usage.resend.Swap(false) || time.Since(fullAt) > fullPeriod
		if full {
			fullAt = time.Now()
		}
		n.sendUsage(full, nil)
		n.publishUsage()
		notify.Send(n.placements.grown)
	})
}

// sendUsage reports the tenants whose figures have changed, and in any case one that is asked for. It returns the report.
func (n *Node) sendUsage(full bool, asked *tenant.Tenant) codec.Record {
	const minCredit, creditsPerLimit = 16 << 10, 256
	u, tenants := &n.usage, n.engine.Tenants
	u.sending.Lock()
	defer u.sending.Unlock()
	tenants.Recount()
	u.sequence++
	r := &usageReport{u.sequence, full, n.room(), int64(n.engine.Settings().MaxMemory), map[uint64]tenantUsage{}}
	if full {
		clear(u.sent)
	}
	credit := int64(tenant.Unlimited)
	for _, t := range tenants.All() {
		now := n.usageOf(t)
		room := now.Allowance - t.Store.Account().Used()
		was, known := u.sent[t.Number()]
		if !known || t == asked || now.sizes != was.sizes || now.led != was.led || now.Shards != was.Shards || hasMoved(was.Allowance, now.Allowance, room) {
			r.tenants[t.Number()], u.sent[t.Number()] = now, now
		}
		if limit := t.MaxMemory(); limit != 0 && now.Shards != 0 {
			// The room is shared with writers on other members, so report well before it could be gone.
			credit = min(credit, max(min(room, t.Room())/16, limit/creditsPerLimit, minCredit))
		}
	}
	u.credit.Store(credit)
	if len(r.tenants) == 0 && !hasMoved(u.sentRoom, r.room, r.room) {
		return nil
	}
	u.sentRoom = r.room
	message := r.encode()
	for _, member := range n.Others() {
		n.mesh.Post(member, serviceUsage, message)
	}
	n.receiveUsage(n.Self(), r)
	return message
}

// hasMoved reports whether a figure has changed by enough to matter, given the room that is left.
func hasMoved(was, now, room int64) bool { return max(now-was, was-now) > max(room/16, 0) }

func (n *Node) usageOf(t *tenant.Tenant) tenantUsage {
	u := tenantUsage{Replica: tenant.Replica{Shards: n.Held(t), Allowance: t.Allowance()}, led: t.Store.Led()}
	for i := range u.led.All() {
		u.sizes[i] = t.Store.Account().UsedBy(1 << i)
	}
	return u
}

func (n *Node) room() int64 {
	limit := int64(n.engine.Settings().MaxMemory)
	if limit == 0 {
		return tenant.Unlimited
	}
	room := limit - n.KeptLogBytes()
	for _, t := range n.engine.Tenants.All() {
		room -= t.UsedMemory() + t.Near().Bytes()
	}
	return room
}

// receiveUsage takes a report. One that answers a call can overtake those that were posted before it.
func (n *Node) receiveUsage(member uint64, r *usageReport) {
	u := &n.usage
	u.mu.Lock()
	defer u.mu.Unlock()
	if r.full || r.sequence > u.members[member].sequence {
		u.members[member] = memberUsage{r.sequence, r.room, r.limit}
	}
	for number, reported := range r.tenants {
		c := u.of(number)
		if !r.full && r.sequence <= c.replicas[member].sequence {
			continue
		}
		c.replicas[member], c.heard = memberReplica{reported.Replica, r.sequence}, time.Now()
		for i := range reported.led.All() {
			c.sizes[i] = reported.sizes[i]
		}
		u.publish(c)
	}
}

// of needs u.mu.
func (u *usage) of(number uint64) *clusterUsage {
	if u.tenants[number] == nil {
		u.tenants[number] = &clusterUsage{replicas: map[uint64]memberReplica{}, candidates: map[uint64]candidates{}}
	}
	return u.tenants[number]
}

// publish gives a tenant its figures. It needs u.mu.
func (u *usage) publish(c *clusterUsage) {
	if c.published == nil {
		return
	}
	remote := &tenant.Remote{Sizes: c.sizes}
	for _, member := range u.live {
		if r := c.replicas[member]; r.Shards != 0 && r.Allowance != tenant.Unlimited {
			remote.Replicas = append(remote.Replicas, r.Replica)
		}
	}
	c.published.SetRemote(remote)
}

// publishUsage follows the coming and going of tenants and members. A member that is down limits nobody, since its
// figures cannot be kept current.
func (n *Node) publishUsage() {
	const forgetAfter = time.Minute
	u, live := &n.usage, n.liveOthers()
	u.mu.Lock()
	defer u.mu.Unlock()
	membersChanged := !slices.Equal(live, u.live)
	u.live = live
	for number, c := range u.tenants {
		switch t := n.engine.Tenants.Numbered(number); {
		case t == nil && time.Since(c.heard) > forgetAfter:
			delete(u.tenants, number)
		case t != c.published || membersChanged:
			c.published = t
			u.publish(c)
		}
	}
	maps.DeleteFunc(u.members, func(member uint64, _ memberUsage) bool { return n.definitions.currentTopology().Removed(member) })
}

func (n *Node) liveOthers() []uint64 {
	return slices.DeleteFunc(slices.Clone(n.Others()), func(member uint64) bool { return n.view.reportOf(member) == nil })
}

// Held implements tenant.Cluster.
func (n *Node) Held(t *tenant.Tenant) store.Shards {
	if n.bootstrapping.Load() {
		return store.AllShards
	}
	return t.Store.Placement().ShardsIn(n.held.Load() | n.led.Load())
}

// Capacity implements tenant.Cluster.
func (n *Node) Capacity(maxMemory int64) int64 {
	members := len(n.definitions.currentTopology().IDs(func(m topology.Member) bool { return !m.Leaving }))
	scale := max(float64(members)/topology.ReplicationFactor, 1)
	return max(int64(min(float64(maxMemory)*scale, tenant.Unlimited)), maxMemory)
}

// KeptLogBytes implements tenant.Cluster.
func (n *Node) KeptLogBytes() int64 {
	if !n.hasLog.Load() {
		return 0
	}
	return n.raft.KeptBytes()
}
