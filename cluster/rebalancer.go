package cluster

import (
	"errors"
	"math"
	"reflect"
	"slices"
	"strconv"
	"time"

	"gridis/cluster/topology"
	"gridis/pubsub"
	"gridis/pubsub/event"
	"gridis/pubsub/journal"
)

// This file maintains the topology. Only the leader of the definitions changes it, and every member applies it.

// updateTopology makes a change to a copy of the topology, rebalances that, commits it, and waits until it is applied
// here. It fails with tenant.ErrNotLeader unless this member leads the definitions.
func (n *Node) updateTopology(change func(*topology.Topology) error) error {
	n.topologyMu.Lock()
	defer n.topologyMu.Unlock()
	d := n.definitions
	release, err := d.commandGate.hold()
	if err != nil {
		return err
	}
	old := d.currentTopology()
	next := old.Clone()
	err = change(next)
	next.Balance()
	if err != nil || reflect.DeepEqual(next, old) {
		release()
		return err
	}
	next.Version++
	commit := d.group.Append(func(data []byte) []byte { return appendTopology(data, next) })
	release()
	if err := commit.Wait(); err != nil {
		return err
	}
	n.await(math.MaxInt64, func() bool { return d.currentTopology().Version >= next.Version })
	return nil
}

// addEvent records a membership event in the topology, which keeps the latest ones so that all
// members have the same history.
func addEvent(p *topology.Topology, kind string, m topology.Member) {
	const kept = 64
	var ids event.IDs
	if len(p.Events) > 0 {
		ids.Passed(event.ID(p.Events[len(p.Events)-1].ID))
	}
	now := time.Now().UnixMilli()
	p.Events = append(p.Events[max(len(p.Events)+1-kept, 0):], topology.Event{ID: int64(ids.Next(now, 0)), Time: now, Type: kind, Member: m.ID, Address: m.Main})
}

// applyTopology puts a committed topology into force: it updates the links and each group's layout, and records its new
// events. own says that this member proposed it. Only that member publishes the events, which reach subscribers on all.
func (n *Node) applyTopology(next *topology.Topology, own bool) {
	old := n.definitions.currentTopology()
	if next.Version <= old.Version {
		return
	}
	n.definitions.topology.Store(next)
	n.view.others.Store(new(next.IDs(func(m topology.Member) bool { return m.ID != n.Self() })))
	for _, m := range next.Members {
		// A member that has reported has given its address in its Hello, which is newer than the topology's.
		if before := old.Member(m.ID); (before == nil || before.Peer != m.Peer) && n.view.reportOf(m.ID) == nil {
			n.mesh.AddMember(m.ID, m.Peer)
		}
	}
	for id := range next.LastID + 1 {
		if next.Removed(id) && id == n.Self() {
			n.markRemoved()
		} else if next.Removed(id) {
			n.mesh.RemoveMember(id)
		}
	}
	for group := range topology.Groups {
		n.raft.Group(group).SetLayout(layoutOf(next, group))
	}
	for _, e := range next.Events {
		if !slices.Contains(old.Events, e) {
			n.publish(e, own)
		}
	}
	if len(old.Members) != 2 && !n.definitions.loading {
		n.warnOfTwo()
	}
	n.view.notifyChanged()
}

func (n *Node) warnOfTwo() {
	if len(n.definitions.currentTopology().Members) == 2 {
		n.options.Logger.Warn("the cluster has two members, and so cannot survive the failure of either: add a third")
	}
}

func (n *Node) publish(e topology.Event, own bool) {
	body := event.JSON(nil).Begin(event.ID(e.ID), "", e.Time, e.Type).Member("member").Text(strconv.FormatUint(e.Member, 10)).Member("address").Text(e.Address).Raw("}")
	n.events.Add(pubsub.MemberChannel, journal.Entry{ID: event.ID(e.ID), Body: body})
	if !n.definitions.loading {
		n.options.Logger.Info("a member has "+e.Type, "member", e.Member, "address", e.Address)
	}
	if !own {
		return
	}
	for _, t := range n.engine.Tenants.All() {
		t.Channels.Publish(pubsub.Channel, []byte(pubsub.MemberChannel), body, nil)
	}
}

// runRebalancer runs on every member, and tracks which members the failure detector is missing. On the leader of the
// definitions, it also updates their health in the topology, which moves replicas and leaders.
func (n *Node) runRebalancer() {
	missing := map[uint64]time.Time{} // since when the failure detector has been missing each member
	var unevenSince time.Time
	n.every(reportPeriod, nil, func() {
		alive := n.detector.Alive()
		for _, member := range n.Others() {
			if alive[member] {
				delete(missing, member)
				continue
			}
			if missing[member].IsZero() {
				missing[member] = time.Now()
			}
			if n.view.reportOf(member) != nil {
				n.detector.Join(member)
			}
		}
		_ = n.updateTopology(func(p *topology.Topology) error { // it fails on a follower, and is tried again next round
			for _, m := range slices.Clone(p.Members) {
				n.updateHealth(p, p.Member(m.ID), missing[m.ID])
			}
			n.balanceSizes(p, &unevenSince)
			return nil
		})
	})
}

// balanceSizes moves a large replica to an emptier member, once that has been called for a while with nothing else moving.
func (n *Node) balanceSizes(p *topology.Topology, unevenSince *time.Time) {
	const patience = 5 * time.Second
	if len(p.Members) <= topology.ReplicationFactor {
		return
	}
	status, next := n.Status(), p.Clone()
	switch {
	case !status.Healthy || status.Moving > 0 || n.placements.movedWithin(patience) || !next.BalanceSizes(n.topologyUsage()):
		*unevenSince = time.Time{}
	case unevenSince.IsZero():
		*unevenSince = time.Now()
	case time.Since(*unevenSince) > patience:
		p.Groups, *unevenSince = next.Groups, time.Time{}
	}
}

func (n *Node) updateHealth(p *topology.Topology, m *topology.Member, missingSince time.Time) {
	const introduction = 2 * time.Second // time for the detector to find a member, after either has started
	grace, r := time.Duration(n.engine.Settings().GraceMillis)*time.Millisecond, n.view.reportOf(m.ID)
	if r != nil {
		m.Addresses, m.Traits = r.addresses, r.traits
	}
	switch gone := time.Since(missingSince); {
	case missingSince.IsZero() && m.Health != topology.Alive && r != nil:
		m.Health = topology.Alive
		addEvent(p, "joined", *m)
	case missingSince.IsZero():
	case m.Health == topology.Alive && gone > introduction:
		m.Health = topology.Failed
		addEvent(p, "failed", *m)
	case m.Health == topology.Failed && gone > grace:
		m.Health = topology.Lost
	}
	if m.Leaving && n.isDrained(m.ID) {
		addEvent(p, "left", *m)
		p.Remove(m.ID)
	}
}

func (n *Node) isDrained(member uint64) bool {
	for group := range topology.Groups {
		g := n.view.leaderOf(group)
		if g == nil || !n.view.votersKnow(group, g.ConfState) {
			return false
		}
		if replica := g.ConfState.ReplicaOn(member); replica != 0 && (group != topology.Definitions || slices.Contains(g.ConfState.Voters, replica)) {
			return false
		}
	}
	return true
}

// Remove implements instance.Member.
func (n *Node) Remove(member uint64) error {
	return n.updateTopology(func(p *topology.Topology) error {
		if m := p.Member(member); m != nil {
			m.Leaving = true
		}
		if len(p.IDs(func(m topology.Member) bool { return m.Health == topology.Alive && !m.Leaving })) == 0 {
			return errors.New("no live member would be left to hold the data")
		}
		return nil
	})
}
