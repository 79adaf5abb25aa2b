package simulation

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"gridis/cluster/topology"
	"gridis/command/commandtest"
	"gridis/persist/batch"
	"gridis/persist/snapshot"
	"gridis/store"
)

// checkReplicas compares what the members of an idle cluster hold in memory. It reads their stores, since clients are
// answered only by leaders, and a restart would mend a replica that has applied its log wrongly.
func (s *simulation) checkReplicas() {
	const limit = 5 * time.Second
	began := time.Now()
	for difference := s.compareReplicas(); difference != ""; difference = s.compareReplicas() {
		if time.Since(began) > limit {
			s.errorf("%s", difference)
			return
		}
		time.Sleep(500 * time.Millisecond) // a follower may have yet to hear of the last commit
	}
}

func (s *simulation) compareReplicas() (difference string) {
	var first *process
	processes := map[uint64]*process{}
	for _, m := range s.stayers() {
		p := m.serving()
		if p == nil {
			return fmt.Sprintf("%v does not serve", m)
		}
		if first == nil {
			first = p
		} else if difference := commandtest.Difference(p.definitions(), first.definitions()); difference != "" {
			return fmt.Sprintf("the definitions on %v differ from those on %v:\n%s", m, first.machine, difference)
		}
		processes[p.node.Self()] = p
	}
	for number, status := range first.node.Status().Partitions {
		if len(status.Replicas) != topology.ReplicationFactor || status.Leader == 0 {
			return fmt.Sprintf("partition %d is %+v", number, status)
		}
		led := processes[status.Leader].partition(number)
		for member, p := range processes {
			var want []string
			if slices.Contains(status.Replicas, member) {
				want = led
			}
			if difference := commandtest.Difference(p.partition(number), want); difference != "" {
				return fmt.Sprintf("partition %d is wrong on %v, with replicas on %v:\n%s", number, p.machine, status.Replicas, difference)
			}
		}
	}
	return ""
}

// definitions has a line for each that all members share.
func (p *process) definitions() (lines []string) {
	for _, s := range p.engine.Tenants.Stores().All() {
		for _, sort := range s.Sorts() {
			for name, value := range sort.Stored() {
				if sort.Shared {
					lines = append(lines, fmt.Sprintf("tenant %d %s %q: %q", s.Number(), sort.Name, name, value))
				}
			}
		}
	}
	slices.Sort(lines)
	return lines
}

// partition has a line for each key, timer and piece of a journal, with the changes by which a snapshot would store it.
func (p *process) partition(number int) (lines []string) {
	shards := func(s *store.Store) store.Shards { return s.Placement().ShardsIn(1 << number) }
	held := map[string][]byte{}
	describe := func(b []byte) error {
		r := batch.Read(b)
		for tenant, more := r.NextTransaction(); more; tenant, more = r.NextTransaction() {
			for c := new(store.Change); r.NextChange(c); {
				name := fmt.Sprintf("tenant %d, database %d, %q", tenant, c.DB, c.Key)
				held[name] = fmt.Appendf(held[name], " %d(%s, %s, %d)", c.Op, c.Field, c.Value, c.N)
			}
		}
		return r.Err()
	}
	walk := snapshot.NewWalk(p.engine.Tenants.Stores().All(), shards, false)
	if err := walk.Run(context.Background(), describe, func(whole func() bool) bool { return whole() }); err != nil {
		p.machine.sim.errorf("reading partition %d on %v: %v", number, p.machine, err)
	}
	for _, name := range slices.Sorted(maps.Keys(held)) {
		lines = append(lines, name+":"+string(held[name]))
	}
	return lines
}
