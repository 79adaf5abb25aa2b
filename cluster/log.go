package cluster

import (
	"bytes"
	"slices"
	"time"

	"gridis/cluster/consensus"
	"gridis/cluster/topology"
	"gridis/persist/batch"
	"gridis/store"
	"gridis/tenant"
)

// This file takes each transaction to the log of its group.

// homePartition is the partition that holds all of a whole tenant. Tenants are assigned round robin.
func homePartition(t *tenant.Tenant) int { return int(t.Number() % topology.Partitions) }

// partitionsOf has a bit for each partition that holds some of a tenant's shards.
func partitionsOf(t *tenant.Tenant, shards store.Shards) store.Shards {
	if t.Profile().Spread || shards == 0 {
		return shards
	}
	return 1 << homePartition(t)
}

// shardsIn returns the tenant's shards that some partitions hold.
func shardsIn(t *tenant.Tenant, spread bool, partitions store.Shards) store.Shards {
	switch {
	case spread:
		return partitions
	case partitions.Covers(1 << homePartition(t)):
		return store.AllShards
	}
	return 0
}

// Led implements instance.Member.
func (n *Node) Led(t *tenant.Tenant) store.Shards {
	if !n.definitions.isPlaced(t) {
		return 0
	}
	return shardsIn(t, t.Profile().Spread, store.Shards(n.led.Load()&^n.needsRebuild.Load()))
}

// Recording implements store.Log.
func (*Node) Recording() bool { return true }

// Append implements store.Log. Routing keeps each transaction that must be atomic to one group.
func (n *Node) Append(tx *store.Tx, changes []store.Change) (commit *store.Commit) {
	s := tx.Store()
	t := n.engine.Tenants.Numbered(s.Number())
	if t == nil {
		return nil // it has been dropped
	}
	isShared := func(c store.Change) bool {
		if c.Op != store.OpDefine {
			return false
		}
		return slices.ContainsFunc(s.Sorts(), func(sort store.Sort) bool { return sort.Shared && bytes.Equal(c.Field, []byte(sort.Name)) })
	}
	if slices.ContainsFunc(changes, isShared) {
		var shared []store.Change
		shared, changes = divide(changes, isShared)
		commit = n.definitions.append(s, shared)
	}
	switch locked := tx.Locked(); {
	case !slices.ContainsFunc(changes, func(c store.Change) bool { return c.Op.Stored() }):
	case !t.Profile().Spread:
		commit = commit.Later(n.partitions[homePartition(t)].append(s, locked, changes))
	case locked&(locked-1) == 0:
		commit = commit.Later(n.partitions[locked.First()].append(s, locked, changes))
	default:
		commit = commit.Later(n.appendByShard(s, locked, changes))
	}
	return commit
}

func divide(changes []store.Change, test func(store.Change) bool) (passed, failed []store.Change) {
	for _, c := range changes {
		if test(c) {
			passed = append(passed, c)
		} else {
			failed = append(failed, c)
		}
	}
	return passed, failed
}

func (n *Node) appendByShard(s *store.Store, locked store.Shards, changes []store.Change) (commit *store.Commit) {
	var byShard [store.ShardCount][]store.Change
	for _, c := range changes {
		var shards store.Shards
		if c.Op.OnDatabase() {
			shards = locked
		} else if c.Op.Stored() {
			shards = store.ShardOf(c.Key)
		}
		for i := range shards.All() {
			byShard[i] = append(byShard[i], c)
		}
	}
	for i, own := range byShard {
		if len(own) > 0 {
			commit = commit.Later(n.partitions[i].append(s, 1<<i, own))
		}
	}
	return commit
}

func (p *partition) append(s *store.Store, locked store.Shards, changes []store.Change) *store.Commit {
	size := encodedBytes(changes)
	p.node.usage.noteWritten(size)
	if size > consensus.PieceBytes {
		// Encode it first: the group's lock would hold up the consensus loop, and so every partition.
		data := batch.Append(make([]byte, 0, size+stampBytes), s.Number(), changes)
		return p.group.AppendLarge(data, func() { p.feedSnapshot(s, locked, changes) })
	}
	return p.group.Append(func(data []byte) []byte {
		p.feedSnapshot(s, locked, changes)
		return batch.Append(data, s.Number(), changes)
	})
}

// changeOverhead is more than most changes take in a batch, beside their key, field and value.
const changeOverhead = 24

// encodedBytes estimates the size of a transaction in a batch, where a key is not repeated.
func encodedBytes(changes []store.Change) (size int) {
	var key []byte
	for i := range changes {
		c := &changes[i]
		size += changeOverhead + len(c.Field) + len(c.Value)
		if !bytes.Equal(c.Key, key) {
			size, key = size+len(c.Key), c.Key
		}
	}
	return size + changeOverhead
}

// Confirm implements store.SharedLog.
func (n *Node) Confirm(s *store.Store, shards store.Shards) (commit *store.Commit) {
	if t := n.engine.Tenants.Numbered(s.Number()); t != nil && !n.bootstrapping.Load() {
		for i := range partitionsOf(t, shards).All() {
			commit = commit.Later(n.partitions[i].group.Confirm())
		}
	}
	return commit
}

// Hold implements route.Cluster.
func (n *Node) Hold(t *tenant.Tenant, shards store.Shards) (release func(), err error) {
	var held []func()
	release = func() {
		for _, one := range held {
			one()
		}
	}
	for i := range partitionsOf(t, shards).All() {
		one, err := n.partitions[i].commandGate.hold()
		if err != nil {
			release()
			return nil, err
		}
		held = append(held, one)
	}
	return release, nil
}

// HoldTimer implements route.Cluster.
func (n *Node) HoldTimer(t *tenant.Tenant, home store.Shards) (release func(), err error) {
	return n.partitions[partitionsOf(t, home).First()].timerGate.hold()
}

// WriteDelay implements route.Cluster.
func (n *Node) WriteDelay(t *tenant.Tenant, shards store.Shards) (delay time.Duration) {
	for i := range partitionsOf(t, shards).All() {
		delay = max(delay, n.partitions[i].group.WriteDelay())
		if n.partitions[i].snapshotLags() {
			delay = max(delay, snapshotPoll)
		}
	}
	return delay
}
