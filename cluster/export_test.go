package cluster

import (
	"sync/atomic"
	"time"

	"gridis/cluster/consensus"
	"gridis/store"
)

// Prefer has this member hand a partition to another whenever it leads it, until the topology next changes.
func (n *Node) Prefer(partition int, leader uint64) {
	layout := layoutOf(n.definitions.currentTopology(), partition)
	layout.Leader = leader
	n.raft.Group(partition).SetLayout(layout)
}

// DelayProposals stops the member's consensus loop, as a slow disk does.
func (n *Node) DelayProposals() (release func()) {
	stopped, released := make(chan struct{}), make(chan struct{})
	led := n.raft.Group(store.Shards(n.led.Load()).First())
	for !led.AppendNoop().Follow(func() { close(stopped); <-released }) {
	}
	<-stopped
	return func() { close(released) }
}

// StallPartition makes a partition that this member leads answer nothing, while Raft sees nothing wrong.
func (n *Node) StallPartition(partition int) (release func()) {
	stall := store.NewCondition()
	before := n.definitions.latest.Swap(stall)
	n.raft.Group(partition).AppendNoop()
	time.Sleep(time.Millisecond) // for the loop to make the entry wait
	n.definitions.latest.Store(before)
	return func() { stall.Settle(nil) }
}

// ConfirmConstantly asks each partition for reads at each of Raft's ticks, which is when replicas are removed.
// stop counts the reads that have no answer.
func (n *Node) ConfirmConstantly() (stop func() (waiting int32)) {
	const tick = 100 * time.Millisecond
	var stopped atomic.Bool
	var waiting atomic.Int32
	for _, p := range n.partitions {
		waiting.Add(1)
		go func() {
			defer waiting.Add(-1)
			for !stopped.Load() {
				time.Sleep(time.Until(time.Now().Truncate(tick).Add(tick)))
				for range 10 {
					_ = p.group.Confirm().Wait() // it fails while another member leads
				}
			}
		}()
	}
	return func() int32 {
		stopped.Store(true)
		time.Sleep(time.Second)
		return waiting.Load()
	}
}

// Suspend has the member find that its machine was suspended, while its timers stood still.
func (n *Node) Suspend(d time.Duration) { n.leaseClock.Skip(d) }

// DefineWithLateCallback is Define with a change whose callback, which advances the generation, has yet to run.
// It returns the index of the change.
func (n *Node) DefineWithLateCallback() (index uint64, err error) {
	d := n.definitions
	err = n.Define(func() {
		d.group.Append(func(data []byte) []byte { return appendTopology(data, d.currentTopology()) })
	})
	return d.group.Committed(), err
}

// Generation is the stamp of the last entry that the member has applied to a partition.
func (n *Node) Generation(partition int) uint64 { return n.partitions[partition].generation.Load() }

// ReloadSlowly has the member rebuild its replica of a partition, as a deposed leader does, and not finish until release.
func (n *Node) ReloadSlowly(partition int) (release func()) {
	pl := n.placementOf(n.engine.Tenants.Default())
	pl.mu.Lock()
	n.raft.Group(partition).Rebuild()
	return pl.mu.Unlock
}

// Wipe is the first step of loading a partition.
func (n *Node) Wipe(partition int) { n.partitions[partition].Wipe() }

// Committed is the index that a partition's log has reached.
func (n *Node) Committed(partition int) uint64 { return n.raft.Group(partition).Committed() }

// Leases counts those that this member has granted, and that have not run out.
func (n *Node) Leases() (count int) {
	for _, p := range n.partitions {
		p.granter.mu.Lock()
		for lease := range p.granter.leases {
			if lease.expires > n.leaseClock.Now() {
				count++
			}
		}
		p.granter.mu.Unlock()
	}
	return count
}

// StallSnapshot starts a snapshot of a partition, whose disk takes nothing until release. That returns the largest
// batch of writes that had gathered meanwhile.
func (n *Node) StallSnapshot(partition int) (release func() (largest int)) {
	released, done, largest := make(chan struct{}), make(chan struct{}), 0
	write := func(batch []byte) error {
		<-released
		largest = max(largest, len(batch))
		return n.ctx.Err()
	}
	cut := func(whole func() bool) bool {
		<-released
		return whole()
	}
	go func() {
		defer close(done)
		_ = n.partitions[partition].Snapshot(n.ctx, write, consensus.Cuts{Latest: cut, Applied: cut})
	}()
	time.Sleep(10 * time.Millisecond)
	return func() int {
		close(released)
		<-done
		return largest
	}
}

// DefinitionsSnapshot is what the member would write. Its definitions must be idle.
func (n *Node) DefinitionsSnapshot() (snapshot []byte) {
	cut := func(whole func() bool) bool { return whole() }
	_ = n.definitions.Snapshot(n.ctx, func(batch []byte) error {
		snapshot = append(snapshot, batch...)
		return nil
	}, consensus.Cuts{Applied: cut})
	return snapshot
}

// Place has this member move a partition's replicas whenever it leads it, until the topology next changes.
func (n *Node) Place(partition int, voters ...uint64) {
	n.raft.Group(partition).SetLayout(consensus.Layout{Voters: voters})
}

// HasReplica reports whether the member has one of a partition.
func (n *Node) HasReplica(partition int) bool { return n.raft.Group(partition).Status().Replica != 0 }

// PauseShards has the member refuse the default tenant's requests for a while, as if it were handing its shards over.
func (n *Node) PauseShards(d time.Duration) {
	set := func(shards store.Shards) {
		n.placementOf(n.engine.Tenants.Default()).paused.Store(uint32(shards))
		n.engine.Tenants.RefreshRoles()
	}
	set(store.AllShards)
	time.AfterFunc(d, func() { set(0) })
}

// Reload has the member rebuild its replica of a partition from the disk.
func (n *Node) Reload(partition int) { n.rebuild(1 << partition) }

// PlanGrowth is for simulations of the rule by which tenants spread.
var PlanGrowth = planGrowth

// Voters counts those of a partition, as this member's replica has them.
func (n *Node) Voters(partition int) int {
	return len(n.raft.Group(partition).Status().ConfState.Voters)
}

// Room is what is left of a member's maxmemory, as it last reported. It reports false if the member has yet to.
func (n *Node) Room(member uint64) (bytes int64, known bool) {
	n.usage.mu.Lock()
	defer n.usage.mu.Unlock()
	m, known := n.usage.members[member]
	return m.room, known
}

// Move takes some of the default tenant's shards from a partition that this member leads to another.
func (n *Node) Move(shards store.Shards, from, to int) error {
	return n.placementOf(n.engine.Tenants.Default()).move(shards, from, to, false)
}

// TakeStoreDuring has another replica empty the default tenant's store, once the entries of writes are waiting to be applied.
func (n *Node) TakeStoreDuring(writes func()) {
	pl := n.placementOf(n.engine.Tenants.Default())
	pl.mu.Lock()
	defer pl.mu.Unlock()
	writes()
	time.Sleep(200 * time.Millisecond) // for the next heartbeat, which tells of the commit
	pl.vacate(store.AllShards, n.partitions[1])
}
