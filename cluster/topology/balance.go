package topology

import (
	"cmp"
	"slices"
)

// Balance gives each group its replicas and its leader, evenly, and moves as little as it can.
func (t *Topology) Balance() {
	usable := t.IDs(func(m Member) bool { return m.Health == Alive && !m.Leaving })
	if len(usable) == 0 {
		return
	}
	replicas := load{}
	for _, g := range t.Groups {
		replicas.add(1, g.Replicas...)
	}
	for i := range t.Groups {
		t.assignReplicas(&t.Groups[i], usable, replicas)
	}
	for t.moveReplica(usable, replicas) {
	}
	t.chooseLeaders(usable)
}

// load is how much each member has of something.
type load map[uint64]int

func (l load) add(n int, members ...uint64) {
	for _, member := range members {
		l[member] += n
	}
}

// ascending orders members by their load, and then by ID.
func (l load) ascending(members []uint64) []uint64 {
	return slices.SortedFunc(slices.Values(members), func(a, b uint64) int { return cmp.Or(cmp.Compare(l[a], l[b]), cmp.Compare(a, b)) })
}

// assignReplicas replaces the replicas of members that are going. A lost member keeps one that has nowhere else to go.
func (t *Topology) assignReplicas(g *Placement, usable []uint64, replicas load) {
	replicas.add(-1, g.Replicas...)
	var staying, lost []uint64
	for _, id := range g.Replicas {
		switch m := t.Member(id); {
		case m == nil || m.Leaving:
		case m.Health == Lost:
			lost = append(lost, id)
		default:
			staying = append(staying, id)
		}
	}
	for _, id := range append(replicas.ascending(usable), lost...) {
		if len(staying) < ReplicationFactor && !slices.Contains(staying, id) {
			staying = append(staying, id)
		}
	}
	slices.Sort(staying)
	g.Replicas = staying
	replicas.add(1, g.Replicas...)
}

// moveReplica moves one from the fullest member to the emptiest, unless they are even.
func (t *Topology) moveReplica(usable []uint64, replicas load) bool {
	order := replicas.ascending(usable)
	to, from := order[0], order[len(order)-1]
	if replicas[from]-replicas[to] <= 1 {
		return false
	}
	var chosen *Placement
	for i := range t.Groups {
		g := &t.Groups[(i*7+replicas[to])%Groups] // in turn, so that no two members share all their groups
		if slices.Contains(g.Replicas, from) && !slices.Contains(g.Replicas, to) && (chosen == nil || chosen.Leader == from) {
			chosen = g
		}
	}
	chosen.Replicas[slices.Index(chosen.Replicas, from)] = to
	slices.Sort(chosen.Replicas)
	replicas.add(-1, from)
	replicas.add(1, to)
	return true
}

func (t *Topology) chooseLeaders(usable []uint64) {
	leads := load{}
	for i := range t.Groups {
		if g := &t.Groups[i]; !slices.Contains(g.Replicas, g.Leader) || !slices.Contains(usable, g.Leader) {
			g.Leader = 0
		}
	}
	for _, g := range t.Groups[:Partitions] {
		leads.add(1, g.Leader)
	}
	for i := range t.Groups {
		g := &t.Groups[i]
		for _, id := range leads.ascending(g.Replicas) {
			if g.Leader == 0 && slices.Contains(usable, id) {
				if g.Leader = id; i < Partitions {
					leads.add(1, id)
				}
			}
		}
	}
	for moved := true; moved; {
		moved = slices.ContainsFunc(leads.ascending(usable), func(id uint64) bool {
			return t.takeLead(id, leads[id]+2, usable, leads, map[uint64]bool{id: true})
		})
	}
}

// preferences orders the partitions for a member to lead. Whole tenants take the
// partitions in turn, so members do too, or the first dozen tenants would share one.
func preferences(id uint64, usable []uint64) []int {
	var own, others []int
	for i := range Partitions {
		if usable[i%len(usable)] == id {
			own = append(own, i)
		} else {
			others = append(others, i)
		}
	}
	slices.Reverse(others)
	return append(own, others...)
}

// takeLead has a member lead one more partition, at the cost of one that leads at least so many.
// If none has a partition to give it, it takes one from a member that can make up for that in turn.
func (t *Topology) takeLead(id uint64, atLeast int, usable []uint64, leads load, asked map[uint64]bool) bool {
	for _, direct := range []bool{true, false} {
		for _, i := range preferences(id, usable) {
			g := &t.Groups[i]
			if giver := g.Leader; giver != 0 && !asked[giver] && slices.Contains(g.Replicas, id) {
				if asked[giver] = !direct; direct && leads[giver] >= atLeast || !direct && t.takeLead(giver, atLeast, usable, leads, asked) {
					g.Leader = id
					leads.add(-1, giver)
					leads.add(1, id)
					return true
				}
			}
		}
	}
	return false
}
