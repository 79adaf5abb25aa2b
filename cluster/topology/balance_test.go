package topology_test

import (
	"math/rand/v2"
	"reflect"
	"slices"
	"strconv"
	"testing"

	"gridis/cluster/topology"
)

func grown(members int) *topology.Topology {
	p := new(topology.Topology)
	for i := range members {
		p.Admit(strconv.Itoa(i), topology.Addresses{}, topology.Traits{})
		p.Balance()
	}
	return p
}

func count(p *topology.Topology, id uint64) (replicas, leads int) {
	for i, g := range p.Groups {
		if slices.Contains(g.Replicas, id) {
			replicas++
		}
		if g.Leader == id && i < topology.Partitions {
			leads++
		}
	}
	return replicas, leads
}

func TestMembersThatComeAndGoShareEvenly(t *testing.T) {
	random, p := rand.New(rand.NewPCG(1, 2)), grown(1)
	for step := range 500 {
		if n := len(p.Members); n < 12 && (n == 1 || random.IntN(2) == 0) {
			p.Admit("m"+strconv.Itoa(step), topology.Addresses{}, topology.Traits{})
		} else {
			leaver := &p.Members[random.IntN(n)]
			leaver.Leaving = true
			p.Balance()
			p.Remove(leaver.ID)
		}
		p.Balance()
		var replicas, leads []int
		for _, m := range p.Members {
			r, l := count(p, m.ID)
			replicas, leads = append(replicas, r), append(leads, l)
		}
		if slices.Max(replicas)-slices.Min(replicas) > 1 || slices.Max(leads)-slices.Min(leads) > 1 {
			t.Fatalf("step %d: replicas %v, leads %v", step, replicas, leads)
		}
		for i, g := range p.Groups {
			if len(slices.Compact(slices.Clone(g.Replicas))) != min(len(p.Members), topology.ReplicationFactor) || !slices.Contains(g.Replicas, g.Leader) {
				t.Fatalf("step %d: group %d is %v among %d members", step, i, g, len(p.Members))
			}
		}
		again := p.Clone()
		again.Balance()
		if !reflect.DeepEqual(again, p) {
			t.Fatalf("step %d: a balanced topology was changed", step)
		}
	}
}

func TestAJoinMovesReplicasOnlyToTheNewMember(t *testing.T) {
	before, after := grown(4), grown(5)
	for i, g := range after.Groups {
		for _, id := range g.Replicas {
			if id != 5 && !slices.Contains(before.Groups[i].Replicas, id) {
				t.Errorf("group %d went from %v to %v", i, before.Groups[i].Replicas, g.Replicas)
			}
		}
	}
}

func TestADeadMemberKeepsItsReplicasUntilTheyHaveSomewhereToGo(t *testing.T) {
	for _, test := range []struct {
		members int
		health  topology.Health
		keeps   bool
	}{{4, topology.Failed, true}, {3, topology.Lost, true}, {4, topology.Lost, false}} {
		p := grown(test.members)
		had, _ := count(p, 2)
		p.Member(2).Health = test.health
		p.Balance()
		if has, leads := count(p, 2); leads != 0 || test.keeps && has != had || !test.keeps && has != 0 {
			t.Errorf("%+v: it had %d replicas, has %d and leads %d", test, had, has, leads)
		}
	}
}

func TestTheFirstTenantsAreLedByDifferentMembers(t *testing.T) {
	var leaders []uint64
	for _, g := range grown(3).Groups[:3] {
		leaders = append(leaders, g.Leader)
	}
	if !slices.Equal(leaders, []uint64{1, 2, 3}) {
		t.Errorf("the first partitions are led by %v", leaders)
	}
}

func TestLargeReplicasPartCompany(t *testing.T) {
	p, usage := grown(6), &topology.Usage{Limits: map[uint64]int64{}}
	for _, m := range p.Members {
		usage.Limits[m.ID] = 1000
	}
	large := 0
	for i, g := range p.Groups[:topology.Partitions] {
		if slices.Contains(g.Replicas, 1) && large < 4 {
			usage.Sizes[i], large = 240, large+1
		}
	}
	for trades := 0; p.BalanceSizes(usage); trades++ {
		traded := p.Clone()
		p.Balance()
		for i, g := range p.Groups {
			if !slices.Equal(g.Replicas, traded.Groups[i].Replicas) || trades > 12 {
				t.Fatalf("trade %d gave group %d to %v, and it went on to %v", trades, i, traded.Groups[i].Replicas, g.Replicas)
			}
		}
	}
	for _, m := range p.Members {
		var used int64
		for i, size := range usage.Sizes {
			if slices.Contains(p.Groups[i].Replicas, m.ID) {
				used += size
			}
		}
		if used != 480 {
			t.Errorf("member %d holds %d", m.ID, used)
		}
	}
}
