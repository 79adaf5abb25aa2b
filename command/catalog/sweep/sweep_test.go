// Package sweep_test runs samples of every command by every route, on one node and in clusters, and compares all that they do.
//
// On one node, each route must agree with the direct one. In a cluster, each must agree with itself on one node.
// The differences that the manual allows are in exceptions. See sample for the files under testdata.
package sweep_test

import (
	"flag"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gridis/command"
	"gridis/command/commandtest"
)

var (
	everything = flag.Bool("cluster", false, "run every sample by every route in every cluster, not a seeded part")
	seed       = flag.Uint64("seed", 1, "chooses the part")
	only       = flag.String("sample", "", "run only the samples that contain this text, by every route in every cluster")
)

// A trial is a sample, with the way in which it is run.
type trial struct {
	sample *sample
	route  *route
	setup  *setup
}

func (tr trial) String() string {
	return fmt.Sprintf("%s: %.100s [%s, %s]", tr.sample.origin, tr.sample, tr.route.name, tr.setup.name)
}

// A difference is between a trial and the one that it must agree with.
type difference struct {
	trial
	got, want *observation
	aspects   []aspect
}

func (d *difference) isOnlyIn(a aspect) bool { return slices.Equal(d.aspects, []aspect{a}) }

func TestEveryRouteAgrees(t *testing.T) {
	defer slog.SetLogLoggerLevel(slog.SetLogLoggerLevel(slog.LevelError))
	trials := choose(loadSamples(t))
	if len(trials) == 0 {
		t.Fatalf("no sample contains %q", *only)
	}
	seen := run(t, trials)
	if t.Failed() {
		return
	}
	needs, needed := allNeeds(), map[need]bool{}
	for _, tr := range trials {
		if seen[tr] == nil {
			continue
		}
		if tr.setup == oneNode && tr.route == direct {
			checkSample(t, tr, seen[tr])
			continue
		}
		d := compare(tr, seen)
		if len(d.aspects) == 0 {
			continue
		}
		excused := false
		for _, n := range needs {
			if n.covers(tr) && n.allows(&d) {
				needed[n], excused = true, true
			}
		}
		if !excused {
			t.Error(d.report())
		}
	}
	if *only != "" || len(seen) < len(trials) {
		return // the remaining checks need every trial
	}
	checkNearCacheIsUsed(t, seen)
	for _, n := range needs {
		if !needed[n] {
			t.Errorf("no sample needs the exception %q %s: remove it, here and from docs/%s", n.says, n.command, n.page)
		}
	}
}

// choose gives each sample every route on one node, and in each cluster one route by chance, unless all are asked
// for. Whatever the seed, it adds the trials that show each exception to be needed, and direct reads through a near cache.
func choose(samples []*sample) (trials []trial) {
	chance, needs := rand.New(rand.NewPCG(*seed, 0)), allNeeds()
	for _, s := range samples {
		if !strings.Contains(s.String(), *only) {
			continue
		}
		shuffled := chance.Perm(len(routes))
		for i, su := range setups {
			for j, r := range routes {
				tr := trial{s, r, su}
				covered := !su.nearCache && slices.ContainsFunc(needs, func(n need) bool { return n.covers(tr) })
				cached := su.nearCache && r == direct && s.steps[0].Spec.Is(command.ReadOnly)
				if su == oneNode || j == shuffled[i] || covered || cached || *everything || *only != "" {
					trials = append(trials, tr)
				}
			}
		}
	}
	return trials
}

// run leaves out the trials of the clusters that -run or -skip filters out. It always runs one node, with which the rest are compared.
func run(t *testing.T, trials []trial) map[trial]*observation {
	observed := make([]*observation, len(trials))
	observe := func(t *testing.T, su *setup) {
		commandtest.WithFakeClock(t, func(t *testing.T) {
			w := su.start(t)
			for i, tr := range trials {
				if tr.setup == su {
					observed[i] = w.observe(tr.sample, tr.route)
				}
			}
		})
	}
	ranOneNode := false
	t.Run("in", func(t *testing.T) {
		for _, su := range setups {
			t.Run(su.name, func(t *testing.T) {
				ranOneNode = ranOneNode || su == oneNode
				t.Parallel()
				observe(t, su)
			})
		}
	})
	if !ranOneNode {
		observe(t, oneNode)
	}
	seen := map[trial]*observation{}
	for i, tr := range trials {
		if observed[i] != nil {
			seen[tr] = observed[i]
		}
	}
	return seen
}

// checkNearCacheIsUsed keeps the setups that have one from agreeing only because their samples never reach it.
func checkNearCacheIsUsed(t *testing.T, seen map[trial]*observation) {
	type use struct {
		setup  *setup
		family string
	}
	used := map[use]bool{}
	for tr, o := range seen {
		if o.readNear {
			used[use{tr.setup, tr.sample.steps[0].Spec.Family().Name}] = true
		}
	}
	for _, su := range setups {
		for _, family := range []string{"string", "hash", "list", "set", "sorted-set"} {
			if su.nearCache && !used[use{su, family}] {
				t.Errorf("%s: no %s command was answered from the near cache", su.name, family)
			}
		}
	}
}

// checkSample keeps a sample from agreeing everywhere only because it is mistyped.
func checkSample(t *testing.T, tr trial, o *observation) {
	for i, reply := range o.lines[replies] {
		if isError(reply) != tr.sample.steps[i].fails || reply == "+(no reply)" {
			t.Errorf("%s: the reply is %s. A command is marked with ! if, and only if, it fails", tr, reply)
		}
	}
}

func compare(tr trial, seen map[trial]*observation) difference {
	d := difference{trial: tr, got: seen[tr]}
	var compared []aspect
	switch {
	case tr.setup != oneNode:
		d.want, compared = seen[trial{tr.sample, tr.route, oneNode}], aspects
	case tr.route == inRESP2:
		d.want, compared = seen[trial{tr.sample, direct, oneNode}], effects
	case tr.route.takes(tr.sample):
		d.want, compared = expectedBy(tr, seen), slices.Concat([]aspect{replies}, effects)
	}
	for _, a := range compared {
		if !slices.Equal(d.got.lines[a], d.want.lines[a]) {
			d.aspects = append(d.aspects, a)
		}
	}
	return d
}

// expectedBy is what a sample does directly, with the replies in the form in which a route passes them on.
func expectedBy(tr trial, seen map[trial]*observation) *observation {
	plain, want := seen[trial{tr.sample, direct, oneNode}], new(observation)
	for _, a := range effects {
		want.add(a, plain.lines[a]...)
	}
	switch tr.route {
	case inTimer:
		want.add(replies, plain.results...)
	case inScript:
		for _, reply := range seen[trial{tr.sample, inRESP2, oneNode}].lines[replies] {
			want.add(replies, strings.ReplaceAll(reply, "nil[]", "nil")) // Lua has one null
		}
	default:
		want.add(replies, plain.lines[replies]...)
	}
	return want
}

func (d *difference) report() string {
	text := d.String()
	for _, a := range d.aspects {
		text += fmt.Sprintf("\n%s:\n%s", a, commandtest.Contrast(strings.Join(d.got.lines[a], " | "), strings.Join(d.want.lines[a], " | ")))
	}
	return text
}
