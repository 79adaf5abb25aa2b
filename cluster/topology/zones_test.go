package topology_test

import (
	"gridis/cluster/topology"
	"math/rand/v2"
	"reflect"
	"slices"
	"strconv"
	"testing"
)

func TestReplicasAreInAsManyZonesAsThereAre(t *testing.T) {
	random, p := rand.New(rand.NewPCG(3, 4)), new(topology.Topology)
	for step := range 500 {
		zone := string(rune('a' + random.IntN(4)))
		switch n := len(p.Members); {
		case n < 9 && (n < 2 || random.IntN(2) == 0):
			p.Admit(strconv.Itoa(step), topology.Addresses{}, topology.Traits{Zone: zone})
		case random.IntN(3) == 0:
			p.Members[random.IntN(n)].Zone = zone
		default:
			p.Remove(p.Members[random.IntN(n)].ID)
		}
		p.Balance()
		loads := map[string][]int{}
		for _, m := range p.Members {
			replicas, _ := count(p, m.ID)
			loads[m.Zone] = append(loads[m.Zone], replicas)
		}
		for zone, replicas := range loads {
			if slices.Max(replicas)-slices.Min(replicas) > 1 {
				t.Fatalf("step %d: the members of zone %s have %v replicas", step, zone, replicas)
			}
		}
		for i, g := range p.Groups {
			zones := map[string]bool{}
			for _, id := range g.Replicas {
				zones[p.Member(id).Zone] = true
			}
			if len(zones) != min(len(loads), topology.ReplicationFactor) || len(g.Replicas) != min(len(p.Members), topology.ReplicationFactor) {
				t.Fatalf("step %d: group %d is on %v of %v", step, i, g.Replicas, p.Members)
			}
		}
		again := p.Clone()
		again.Balance()
		if !reflect.DeepEqual(again, p) {
			t.Fatalf("step %d: a balanced topology was changed", step)
		}
	}
}
