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

// moveOnce makes a move that is called for, for the largest tenant that has one, and reports whether it has.
func (n *Node) moveOnce() bool {
	crowded := n.hasCrowdedMember()
	tenants := slices.DeleteFunc(slices.Clone(n.engine.Tenants.All()), func(t *tenant.Tenant) bool {
		led := t.Store.Led()
		if led == 0 || t.Profile().Placement != tenant.Auto {
			return led == 0 || led&misplaced(t) == 0
		}
		return !crowded && !t.IsOutgrowing(led)
	})
	if len(tenants) == 0 {
		return false
	}
	slices.SortFunc(tenants, func(a, b *tenant.Tenant) int {
		return cmp.Compare(b.SizeOf(store.AllShards), a.SizeOf(store.AllShards))
	})
	usage := n.topologyUsage()
	for _, t := range tenants {
		for from := range partitionsOf(t, t.Store.Led()).All() {
			shards, to := n.planMove(t, from, usage)
			if shards == 0 || n.leaderOf(to) == 0 {
				continue
			}
			err := n.placementOf(t).move(shards, from, to, t.Profile().Placement == tenant.Auto)
			if err == nil {
				return true
			}
			n.options.Logger.Debug("a move failed, and will be tried again", "tenant", t.Name, "from", from, "to", to, "error", err)
			break
		}
	}
	return false
}

// planMove returns the shards that should next leave a partition, if any, and where to.
func (n *Node) planMove(t *tenant.Tenant, from int, usage *topology.Usage) (shards store.Shards, to int) {
	layout, here := n.definitions.currentTopology(), n.partitions[from].shardsOf(t)&t.Store.Led()
	placement := t.Profile().Placement
	if placement == tenant.Auto {
		candidates := slices.Collect(here.All())
		slices.SortStableFunc(candidates, func(a, b int) int { return cmp.Compare(t.SizeOf(1<<b), t.SizeOf(1<<a)) })
		return planGrowth(layout, usage, from, candidates, t.SizeOf)
	}
	for i := range (here & misplaced(t)).All() {
		wanted := fixedPartition(t, placement == tenant.Spread, i)
		if (shards == 0 || wanted == to) && shards.Len() < shardsPerMove && layout.HasRoom(usage, from, wanted, t.SizeOf(shards|1<<i)) {
			shards, to = shards|1<<i, wanted
		}
	}
	return shards, to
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
