package simulation

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"gridis/cluster/simulation/workload"
	"gridis/cluster/topology"
)

// A plan is what a seed chooses before anything runs. Each seed takes only some of the workloads and
// of the families of faults, since a few that come often meet in more ways than all of them that come seldom.
type plan struct {
	members, episodes int
	tenants           []tenantPlan // the default tenant first
	faults            []fault
	drifts, zoned     bool
	foundTogether     bool // by --cluster-expect
	latency, syncTime time.Duration
	rest              time.Duration // of a worker between steps
	graceTime         time.Duration
	compactBytes      int
	maxMemory         string // a small one leaves little log for replicas that are behind
}

type tenantPlan struct {
	name, placement string
	nearCache       bool
	workloads       []workload.Workload
}

func pick[T any](luck *rand.Rand, choices ...T) T { return choices[luck.IntN(len(choices))] }

func shuffled[T any](luck *rand.Rand, all []T) []T {
	all = slices.Clone(all)
	luck.Shuffle(len(all), func(i, j int) { all[i], all[j] = all[j], all[i] })
	return all
}

func between(luck *rand.Rand, least, most time.Duration) time.Duration {
	return (least + time.Duration(luck.Int64N(int64(most-least)))).Truncate(time.Millisecond)
}

// isListed is true of every name if the list is empty.
func isListed(list, name string) bool {
	return list == "" || slices.Contains(strings.Split(list, ","), name)
}

func newPlan(luck *rand.Rand) plan {
	p := plan{
		members: pick(luck, 3, 3, 3, 3, 4, 5), episodes: pick(luck, 2, 3, 4), drifts: luck.IntN(2) == 0,
		zoned: luck.IntN(4) == 0, foundTogether: luck.IntN(3) > 0, maxMemory: pick(luck, "0", "48mb"),
		latency: pick(luck, time.Millisecond, time.Millisecond, 5*time.Millisecond), syncTime: pick(luck, time.Millisecond, 4*time.Millisecond, 10*time.Millisecond),
		rest: pick(luck, 40*time.Millisecond, 100*time.Millisecond), graceTime: pick(luck, time.Second, time.Minute), compactBytes: pick(luck, 32<<10, 256<<10, 64<<20),
	}
	for _, name := range []string{"default", "acme"} {
		suitable := slices.DeleteFunc(shuffled(luck, workload.All), func(w workload.Workload) bool { return !w.Suits(name) || !isListed(*onlyWorkloads, w.Name) })
		tenant := tenantPlan{name: name, placement: pick(luck, "whole", "spread"), workloads: suitable[:min(2, len(suitable))]}
		// Leases on all 32 partitions cost as much time as all the rest.
		tenant.nearCache = luck.IntN(8) < map[string]int{"whole": 5, "spread": 1}[tenant.placement]
		p.tenants = append(p.tenants, tenant)
	}
	allowed := slices.DeleteFunc(shuffled(luck, families), func(f family) bool { return !isListed(*onlyFaults, f.name) })
	for _, f := range allowed[:min(1+luck.IntN(3), len(allowed))] {
		p.faults = append(p.faults, f.faults...)
		switch tenant := &p.tenants[luck.IntN(len(p.tenants))]; f.name {
		case "commits", "moves":
			tenant.makeCross(luck)
		case "caches":
			tenant.makeCached()
		}
	}
	if p.members > topology.ReplicationFactor && luck.IntN(4) == 0 {
		p.makeGrow(&p.tenants[luck.IntN(len(p.tenants))])
	}
	return p
}

// makeCross gives a tenant transactions across partitions, unless -workloads allows none.
func (t *tenantPlan) makeCross(luck *rand.Rand) {
	crosses := func(w workload.Workload) bool { return w.Crosses && isListed(*onlyWorkloads, w.Name) }
	t.placement = "spread"
	if all := shuffled(luck, workload.All); !slices.ContainsFunc(t.workloads, crosses) && slices.ContainsFunc(all, crosses) {
		t.workloads[0] = all[slices.IndexFunc(all, crosses)]
	}
}

// makeCached gives a tenant near caches in front of all partitions, and the workloads whose checks order keys in several.
func (t *tenantPlan) makeCached() {
	t.placement, t.nearCache = "spread", true
	for _, w := range workload.All {
		has := slices.ContainsFunc(t.workloads, func(other workload.Workload) bool { return other.Name == w.Name })
		if isListed("transactions,pipelines", w.Name) && isListed(*onlyWorkloads, w.Name) && !has {
			t.workloads = append(t.workloads, w)
		}
	}
}

// makeGrow has a tenant outgrow its first partition, which it does at half of a member's memory.
func (p *plan) makeGrow(t *tenantPlan) {
	p.maxMemory, t.placement, t.workloads = "32mb", "auto", append(t.workloads, workload.Ballast(17<<20))
}

func (p plan) String() string {
	text := fmt.Sprintf("%d members, latency %v, syncs of %v, drift %t, zones %t, founded together %t, %s",
		p.members, p.latency, p.syncTime, p.drifts, p.zoned, p.foundTogether, strings.Join(p.flags(), " "))
	for _, tenant := range p.tenants {
		text += fmt.Sprintf("; tenant %s, %s, near cache %t", tenant.name, tenant.placement, tenant.nearCache)
		for _, w := range tenant.workloads {
			text += ", " + w.Name
		}
	}
	return text
}

func (p plan) flags() []string {
	return strings.Fields(fmt.Sprintf("--requirepass %s --timer-journal-size 64mb --cluster-request-time 2000 --cluster-grace-time %d --auto-aof-rewrite-min-size %d --maxmemory %s",
		password, p.graceTime.Milliseconds(), p.compactBytes, p.maxMemory))
}

func (t tenantPlan) nearCacheBytes() int64 { return map[bool]int64{true: 1 << 20}[t.nearCache] }

func (t tenantPlan) creation() []string {
	return []string{"TENANT.CREATE", t.name, "PASSWORD", password, "PLACEMENT", t.placement, "NEARCACHE", fmt.Sprint(t.nearCacheBytes())}
}
