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

// partitionsOf has a bit for each partition that holds some of a tenant's shards.
func partitionsOf(t *tenant.Tenant, shards store.Shards) store.Shards {
	return store.Shards(t.Store.Placement().Partitions(shards))
}

// Led implements instance.Member.
func (n *Node) Led(t *tenant.Tenant) store.Shards {
	pl := n.placementOf(t)
	return store.Shards(pl.ready.Load()&^pl.paused.Load()) & t.Store.Placement().ShardsIn(n.led.Load()&^n.needsRebuild.Load())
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
	case s.Spans(locked) || slices.ContainsFunc(changes, func(c store.Change) bool { return c.Op.OnDatabase() }):
		for i, own := range byPartition(s, locked, changes) {
			if len(own) > 0 {
				commit = commit.Later(n.partitions[i].append(s, locked&s.Placement().ShardsIn(1<<i), own))
			}
		}
	default:
		commit = commit.Later(n.partitions[s.Placement()[locked.First()%store.ShardCount]].append(s, locked, changes))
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

// byPartition divides the stored changes of a transaction that has locked some shards.
func byPartition(s *store.Store, locked store.Shards, changes []store.Change) (divided [topology.Partitions][]store.Change) {
	placement := s.Placement()
	for _, c := range changes {
		if c.Op.OnDatabase() {
			for i := range store.Shards(placement.Partitions(locked)).All() {
				divided[i] = append(divided[i], batch.Within(c, locked&placement.ShardsIn(1<<i)))
			}
		} else if c.Op.Stored() {
			i := placement[store.ShardOf(c.Key).First()]
			divided[i] = append(divided[i], c)
		}
	}
	return divided
}

func (p *partition) append(s *store.Store, locked store.Shards, changes []store.Change) *store.Commit {
	size := encodedBytes(changes)
	p.node.usage.noteWritten(size)
	p.granter.noteChanges(s.Number(), changes) // before the proposal can be sealed
	if size > consensus.PieceBytes {
		// Encode it first: the group's lock would hold up the consensus loop, and so every partition.
		data := batch.Append(make([]byte, 0, size+stampBytes), s.Number(), changes)
		return p.group.AppendLarge(data, func() { p.feedWalks(s, locked, changes) })
	}
	return p.group.Append(func(data []byte) []byte {
		p.feedWalks(s, locked, changes)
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
	gates := []*drainGate{&n.placementOf(t).commandGate}
	for i := range partitionsOf(t, shards).All() {
		gates = append(gates, &n.partitions[i].commandGate)
	}
	return holdLed(t, shards, gates...)
}

// HoldTimer implements route.Cluster.
func (n *Node) HoldTimer(t *tenant.Tenant, home store.Shards) (release func(), err error) {
	return holdLed(t, home, &n.placementOf(t).timerGate, &n.partitions[partitionsOf(t, home).First()].timerGate)
}

// holdLed holds the gates of some shards, which then stay where they are. It fails if they have left already.
func holdLed(t *tenant.Tenant, shards store.Shards, gates ...*drainGate) (release func(), err error) {
	if release, err = holdAll(gates...); err == nil && !t.Store.Led().Covers(shards) {
		release()
		return nil, tenant.ErrNotLeader
	}
	return release, err
}

// WriteDelay implements route.Cluster.
func (n *Node) WriteDelay(t *tenant.Tenant, shards store.Shards) (delay time.Duration) {
	for i := range partitionsOf(t, shards).All() {
		delay = max(delay, n.partitions[i].group.WriteDelay())
		if n.partitions[i].snapshotLags() || n.partitions[i].outgoing.Load().lags(t) {
			delay = max(delay, snapshotPoll)
		}
	}
	return delay
}
