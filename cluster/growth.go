package cluster

import (
	"cmp"
	"slices"
	"time"

	"gridis/cluster/topology"
	"gridis/instance"
	"gridis/store"
	"gridis/tenant"
)

// This file decides which shards move. Each member does so for the partitions that it leads, one move at a time.

// shardsPerMove bounds the pieces that a member keeps in memory, and the share of a tenant that is paused at once.
const shardsPerMove = 4

// moveShards runs until the node closes.
func (n *Node) moveShards() {
	// rest lets requests that need all of a tenant's shards find them served.
	const rest, quiet, manyBytes = 25 * time.Millisecond, 5 * time.Second, 16 << 20
	ps := &n.placements
	n.every(reportPeriod, ps.grown, func() {
		for n.ctx.Err() == nil && !n.leaving.Load() && n.moveOnce() {
			time.Sleep(rest)
		}
		// Until its next snapshot, a replica that is reloaded would first load the shards that it has released.
		if ps.releasedBytes.Load() > manyBytes && !ps.movedWithin(quiet) {
			ps.releasedBytes.Store(0)
			n.raft.Save()
		}
		time.Sleep(rest)
	})
}

// A planner looks for one move, by one reading of the cluster.
type planner struct {
	node   *Node
	layout *topology.Topology
	usage  *topology.Usage
	// relievable remembers whether any shard at all could be worth moving out of a partition. In a cache that is evenly full none is.
	relievable map[int]bool
}

// moveOnce makes a move that is called for, for the largest tenant that has one, and reports whether it has.
func (n *Node) moveOnce() bool {
	tenants := n.tenantsToMove()
	if len(tenants) == 0 {
		return false
	}
	p := planner{n, n.definitions.currentTopology(), n.topologyUsage(), map[int]bool{}}
	for _, t := range tenants {
		for from := range partitionsOf(t, t.Store.Led()).All() {
			grows := t.Profile().Placement == tenant.Auto
			plan := p.planFixed
			if grows {
				plan = p.planAuto
			}
			shards, to := plan(t, from, n.partitions[from].shardsOf(t)&t.Store.Led())
			if shards == 0 || n.leaderOf(to) == 0 {
				continue
			}
			err := n.placementOf(t).move(shards, from, to, grows)
			if err == nil {
				return true
			}
			n.options.Logger.Debug("a move failed, and will be tried again", "tenant", t.Name, "from", from, "to", to, "error", err)
			break
		}
	}
	return false
}

// tenantsToMove lists those of which this member leads shards that are misplaced or short of room, the largest first.
func (n *Node) tenantsToMove() []*tenant.Tenant {
	canGrow, crowded := len(n.definitions.currentTopology().Members) > topology.ReplicationFactor, n.hasCrowdedMember()
	var tenants []*tenant.Tenant
	sizes := map[*tenant.Tenant]int64{}
	for _, t := range n.engine.Tenants.All() {
		led := t.Store.Led()
		// A tenant that Redis replicas follow must stay in one partition.
		if led != 0 && t.Backlog.Current() == nil && (led&misplaced(t) != 0 || canGrow && t.Profile().Placement == tenant.Auto && (crowded || t.IsOutgrowing(led))) {
			tenants, sizes[t] = append(tenants, t), t.SizeOf(store.AllShards)
		}
	}
	slices.SortFunc(tenants, func(a, b *tenant.Tenant) int { return cmp.Compare(sizes[b], sizes[a]) })
	return tenants
}

// planFixed returns those of a partition's shards that should next go where a whole or a spread tenant has them.
func (p *planner) planFixed(t *tenant.Tenant, from int, here store.Shards) (shards store.Shards, to int) {
	for i := range (here & misplaced(t)).All() {
		wanted := fixedPartition(t, t.Profile().Placement == tenant.Spread, i)
		if (shards == 0 || wanted == to) && shards.Len() < shardsPerMove && p.layout.HasRoom(p.usage, from, wanted, t.SizeOf(shards|1<<i)) {
			shards, to = shards|1<<i, wanted
		}
	}
	return shards, to
}

// planAuto returns those of a partition's shards that should next go to emptier members. Small ones stay, since they
// would free little and divide their tenant.
func (p *planner) planAuto(t *tenant.Tenant, from int, here store.Shards) (shards store.Shards, to int) {
	const smallPerLimit = 1024
	if _, known := p.relievable[from]; !known {
		_, p.relievable[from] = p.layout.Target(p.usage, from, 1<<10)
	}
	if !p.relievable[from] {
		return 0, 0
	}
	small := int64(p.node.engine.Settings().MaxMemory) / smallPerLimit
	candidates := slices.DeleteFunc(slices.Collect(here.All()), func(i int) bool { return t.SizeOf(1<<i) <= small })
	slices.SortStableFunc(candidates, func(a, b int) int { return cmp.Compare(t.SizeOf(1<<b), t.SizeOf(1<<a)) })
	return planGrowth(p.layout, p.usage, from, candidates, t.SizeOf)
}

// planGrowth finds the first of some shards that is worth moving, and adds the next ones for as long as each is worth it too.
func planGrowth(layout *topology.Topology, usage *topology.Usage, from int, candidates []int, sizeOf func(store.Shards) int64) (shards store.Shards, to int) {
	after := *usage
	for _, i := range candidates {
		bytes := sizeOf(1 << i)
		best, found := layout.Target(&after, from, bytes)
		if !found {
			continue
		}
		if shards != 0 && best != to || shards.Len() == shardsPerMove {
			break
		}
		shards, to = shards|1<<i, best
		after.Sizes[from] -= bytes
		after.Sizes[to] += bytes
	}
	return shards, to
}

// misplaced is the shards that are not where a whole or a spread tenant has them.
func misplaced(t *tenant.Tenant) (shards store.Shards) {
	wanted := t.Profile().Placement
	for i, partition := range t.Store.Placement() {
		if wanted != tenant.Auto && int(partition) != fixedPartition(t, wanted == tenant.Spread, i) {
			shards |= 1 << i
		}
	}
	return shards
}

// hasCrowdedMember reports whether some member has used three quarters of its maxmemory.
func (n *Node) hasCrowdedMember() bool {
	n.usage.mu.Lock()
	defer n.usage.mu.Unlock()
	for _, m := range n.usage.members {
		if m.room < m.limit/4 {
			return true
		}
	}
	return false
}

// topologyUsage adds up the tenants' shards by partition. Unlike the members' own figures, that follows a move at once.
func (n *Node) topologyUsage() *topology.Usage {
	usage := &topology.Usage{Limits: map[uint64]int64{}}
	for _, t := range n.engine.Tenants.All() {
		for i, partition := range t.Store.Placement() {
			usage.Sizes[partition] += t.SizeOf(1 << i)
		}
	}
	n.usage.mu.Lock()
	defer n.usage.mu.Unlock()
	for member, m := range n.usage.members {
		usage.Limits[member] = m.limit
	}
	return usage
}

// Moves implements instance.Member.
func (n *Node) Moves(t *tenant.Tenant) instance.Moves {
	pl := n.placementOf(t)
	left := misplaced(t) | store.Shards(pl.receiving.Load())
	for _, p := range n.partitions {
		if m := p.outgoing.Load(); m != nil && m.placement == pl {
			left |= m.shards
		}
	}
	return instance.Moves{Partitions: partitionsOf(t, store.AllShards).Len(), ShardsLeft: left.Len(), CopiedBytes: pl.copiedBytes.Load()}
}
