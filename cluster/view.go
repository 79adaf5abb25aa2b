package cluster

import (
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"gridis/cluster/consensus"
	"gridis/cluster/topology"
	"gridis/instance"
	"gridis/internal/notify"
	"gridis/store"
	"gridis/tenant"
)

// view is this member's picture of the cluster, built from the latest reports.
type view struct {
	changed chan struct{} // wakes the goroutine that sends this member's report
	leaders [topology.Groups]atomic.Uint64
	others  atomic.Pointer[[]uint64]
	status  atomic.Pointer[instance.GridStatus]

	mu      sync.Mutex
	reports map[uint64]*report // each is never changed
}

func (v *view) notifyChanged() {
	notify.Send(v.changed)
}

func (v *view) forget(member uint64) {
	v.mu.Lock()
	defer v.mu.Unlock()
	delete(v.reports, member)
	v.notifyChanged()
}

// reportOf returns nil if there is no recent one.
func (v *view) reportOf(member uint64) *report {
	v.mu.Lock()
	defer v.mu.Unlock()
	return v.reports[member]
}

// leaderOf returns what a group's leader says of it, or nil.
func (v *view) leaderOf(group int) *groupReport {
	if r := v.reportOf(v.leaders[group].Load()); r != nil {
		return &r.groups[group]
	}
	return nil
}

func (v *view) hasDefinitions(member uint64) bool {
	r := v.reportOf(member)
	return r != nil && r.groups[topology.Definitions].Applied > 0
}

// canLead reports whether a member is willing to lead a group, and has applied nearly up to commit. The margins allow
// for what a busy group commits between two reports.
func (v *view) canLead(member uint64, group int, commit uint64) bool {
	const unapplied, unreported = 256, 8192
	r := v.reportOf(member)
	if r == nil || r.leaving {
		return false
	}
	g := &r.groups[group]
	return g.Applied > 0 && g.Applied+unapplied >= g.Commit && g.Commit+unreported >= commit
}

// votersKnow reports whether a majority of a configuration's voters have applied it, and all that can be heard.
func (v *view) votersKnow(group int, confState consensus.ConfState) bool {
	know := 0
	for _, voter := range confState.Voters {
		switch r := v.reportOf(consensus.MemberOf(voter)); {
		case r == nil:
		case r.groups[group].ConfState.Index < confState.Index:
			return false
		default:
			know++
		}
	}
	return 2*know > len(confState.Voters)
}

// updateView works out the leaders and the status. It needs the view's mutex.
func (n *Node) updateView() {
	v, p := &n.view, n.definitions.currentTopology()
	maps.DeleteFunc(v.reports, func(_ uint64, r *report) bool { return time.Since(r.received) > reportLife })
	status := &instance.GridStatus{Cluster: n.identity.Cluster, Healthy: true, KeptLogBytes: n.KeptLogBytes()}
	replicas, leads := map[uint64]int{}, map[uint64]int{}
	for group := range topology.Groups {
		leader, g := v.findLeader(group)
		v.leaders[group].Store(leader)
		moving := stepsLeft(g.ConfState, leader, layoutOf(p, group))
		stuck := g.progress != consensus.Advancing
		status.Healthy, status.Moving = status.Healthy && leader != 0 && !stuck, status.Moving+moving
		status.Hung = status.Hung || leader == n.Self() && g.progress == consensus.Hung
		if group == topology.Definitions {
			break
		}
		partition := instance.PartitionStatus{Leader: leader, Term: g.Term, Moving: moving, Keys: g.keys, Commit: g.Commit, Applied: g.Applied, Stuck: stuck}
		for _, replica := range g.ConfState.Replicas() {
			partition.Replicas = append(partition.Replicas, consensus.MemberOf(replica))
			replicas[consensus.MemberOf(replica)]++
		}
		slices.Sort(partition.Replicas)
		status.Partitions = append(status.Partitions, partition)
		leads[leader]++
	}
	for _, m := range p.Members {
		status.Members = append(status.Members, instance.MemberStatus{
			ID: m.ID, Name: m.Name, Address: m.Main, PeerAddress: m.Peer, ClientAddress: m.Client, TLSAddress: m.TLS, Zone: m.Zone, Version: m.Version,
			State: m.State(), Self: m.ID == n.Self(), Replicas: replicas[m.ID], Leads: leads[m.ID],
		})
		if m.Leaving {
			status.Moving++
		}
	}
	v.status.Store(status)
}

// findLeader returns the member that serves a group in its latest term, or 0, and the best report of the group.
func (v *view) findLeader(group int) (leader uint64, best groupReport) {
	for member, r := range v.reports {
		if g := r.groups[group]; g.Term > best.Term || g.Term == best.Term && g.serving {
			leader, best = 0, g
			if g.serving {
				leader = member
			}
		}
	}
	return leader, best
}

func layoutOf(p *topology.Topology, group int) consensus.Layout {
	layout := consensus.Layout{Voters: p.Groups[group].Replicas, Leader: p.Groups[group].Leader}
	if group == topology.Definitions {
		layout.Learners = p.IDs(func(m topology.Member) bool { return !slices.Contains(layout.Voters, m.ID) })
	}
	return layout
}

// stepsLeft counts the replicas to add and to remove, and the leader if it is to change.
func stepsLeft(confState consensus.ConfState, leader uint64, layout consensus.Layout) (steps int) {
	for _, member := range layout.Voters {
		if !slices.Contains(confState.Voters, confState.ReplicaOn(member)) {
			steps++
		}
	}
	for _, replica := range confState.Replicas() {
		member := consensus.MemberOf(replica)
		if !slices.Contains(layout.Voters, member) && (!slices.Contains(layout.Learners, member) || slices.Contains(confState.Voters, replica)) {
			steps++
		}
	}
	if layout.Leader != 0 && leader != layout.Leader {
		steps++
	}
	return steps
}

// Status implements instance.Member.
func (n *Node) Status() instance.GridStatus { return *n.view.status.Load() }

// Others implements route.Cluster.
func (n *Node) Others() []uint64 {
	if others := n.view.others.Load(); others != nil {
		return *others
	}
	return slices.DeleteFunc(slices.Collect(maps.Keys(n.identity.Contacts)), func(id uint64) bool { return id == n.Self() })
}

// Leader implements route.Cluster.
func (n *Node) Leader(t *tenant.Tenant, shard int) uint64 {
	return n.leaderOf(partitionsOf(t, 1<<shard).First())
}

func (n *Node) leaderOf(number int) uint64 {
	if n.partitions[number].isServed() {
		return n.Self()
	}
	return n.view.leaders[number].Load()
}

// Definer implements route.Cluster.
func (n *Node) Definer() uint64 {
	if n.definitions.serving.Load() {
		return n.Self()
	}
	return n.view.leaders[topology.Definitions].Load()
}

// hasTransferees reports whether another member is reachable and not leaving, and so could take over leadership.
func (n *Node) hasTransferees() bool {
	return slices.ContainsFunc(n.Others(), func(member uint64) bool {
		r := n.view.reportOf(member)
		return r != nil && !r.leaving
	})
}

func (n *Node) leadsNothing() bool {
	for group := range topology.Groups {
		if leader := n.view.leaders[group].Load(); leader == n.Self() || leader == 0 && n.raft.Group(group).Status().Leads {
			return false
		}
	}
	return true
}

// Copies implements instance.Member. Every acknowledged write is on a majority. Further copies are counted
// from the members' reports.
func (n *Node) Copies(t *tenant.Tenant) instance.Copies {
	const poll = 5 * time.Millisecond
	began, targets := time.Now(), map[int]uint64{}
	return instance.Copies{
		Count: func() int {
			copies := topology.ReplicationFactor
			for group := range partitionsOf(t, store.AllShards).All() {
				copies = min(copies, n.view.copies(group, began, targets))
			}
			return copies
		},
		Watch: func(wake func()) (stop func()) {
			timer := time.AfterFunc(poll, wake)
			return func() { timer.Stop() }
		},
	}
}

func (v *view) copies(group int, since time.Time, targets map[int]uint64) int {
	leader := v.reportOf(v.leaders[group].Load())
	if leader == nil {
		return 0
	}
	voters, have := leader.groups[group].ConfState.Voters, 0
	if targets[group] == 0 && leader.received.After(since) {
		targets[group] = leader.groups[group].Commit
	}
	for _, replica := range voters {
		if r := v.reportOf(consensus.MemberOf(replica)); r != nil && targets[group] != 0 && r.groups[group].Commit >= targets[group] {
			have++
		}
	}
	return max(have-1, len(voters)/2)
}
