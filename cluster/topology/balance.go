package topology

import (
	"cmp"
	"slices"
)

// Balance gives each group its replicas and its leader: in different zones, and then evenly. It moves as little as it can.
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
		t.separateZones(&t.Groups[i], usable, replicas)
	}
	for t.moveReplica(usable, replicas) {
	}
	t.chooseLeaders(usable)
}

// load counts each member's replicas or leaderships.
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

// assignReplicas gives a group ReplicationFactor replicas, replacing those on members that are leaving or lost. A lost
// member keeps its replica if no other member can take it.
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

// moveReplica moves one from a fuller member to an emptier, unless they are all as even as their zones allow.
func (t *Topology) moveReplica(usable []uint64, replicas load) bool {
	order := replicas.ascending(usable)
	for _, to := range order {
		for _, from := range slices.Backward(order) {
			if replicas[from]-replicas[to] <= 1 {
				break
			}
			if g := t.groupToMove(from, to, replicas[to]); g != nil {
				g.move(from, to, replicas)
				return true
			}
		}
	}
	return false
}

// groupToMove finds a group whose replica may move, if possible one that from does not lead, or returns nil.
func (t *Topology) groupToMove(from, to uint64, start int) (chosen *Placement) {
	for i := range t.Groups {
		g := &t.Groups[(i*7+start)%Groups] // vary the start, so that no two members share all their groups
		if slices.Contains(g.Replicas, from) && !slices.Contains(g.Replicas, to) && t.zoneGain(g, from, to) >= 0 && (chosen == nil || chosen.Leader == from) {
			chosen = g
		}
	}
	return chosen
}

func (g *Placement) move(from, to uint64, replicas load) {
	g.Replicas[slices.Index(g.Replicas, from)] = to
	slices.Sort(g.Replicas)
	replicas.add(-1, from)
	replicas.add(1, to)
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
				g.Leader = id
				if i < Partitions {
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

// preferences orders the partitions by how much a member should want to lead them. Whole tenants are assigned to
// partitions round robin, so leaders are too. Otherwise the first dozen tenants would all be led by one member.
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

// takeLead gives member id one more leadership, taken from a member that has atLeast or more, and reports whether it
// could. If it shares no partition with such a member, it takes one from a member that can itself take one, and so on.
func (t *Topology) takeLead(id uint64, atLeast int, usable []uint64, leads load, asked map[uint64]bool) bool {
	for _, direct := range []bool{true, false} {
		for _, i := range preferences(id, usable) {
			g := &t.Groups[i]
			if giver := g.Leader; giver != 0 && !asked[giver] && slices.Contains(g.Replicas, id) {
				asked[giver] = !direct
				if direct && leads[giver] >= atLeast || !direct && t.takeLead(giver, atLeast, usable, leads, asked) {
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
