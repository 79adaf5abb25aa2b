package sweep_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gridis/command"
	"gridis/command/catalog"
	"gridis/command/commandtest"
	"gridis/store"
)

var table = catalog.Table()

// tag is the hash tag of samples whose keys share a slot.
const tag = "{t}"

// A sample is one line of a file under testdata, with the lines that set its scene:
//
//	== A title             starts a scene, with no data
//	before SET {}a 1       makes the data
//	caller AUTH ann pw     runs on the caller's connection, just before the sample
//	waiter BLPOP {t}q 0    another client is blocked in this, and its reply is compared
//	waker RPUSH {t}q x     another client runs this while the sample is blocked
//	after KEYSET.DROP k    shows or undoes what is not in a key; its reply is compared
//	INCR {}a               a sample
//	INCR {}a ; GET {}a     a sample of two commands, each of which takes the route
//	!INCR {}a {}a          the reply is an error, as no other may be on one node
//	?CLIENT ID             the reply differs from run to run, so need only be no error
//
// {} is a hash tag. Unless a sample has just one key, it is also run with none, so that its keys lie in several partitions.
// $db is the caller's database, and 9 is the only other that a sample may use.
type sample struct {
	origin                               string // file and line
	untagged                             bool   // {} has been left out
	steps                                []step
	before, caller, waiter, waker, after []step
}

// A step is one command.
type step struct {
	command.Request
	words         []string
	fails, varies bool
}

func (s *sample) String() string {
	var lines []string
	for _, st := range s.steps {
		lines = append(lines, strings.Join(st.words, " "))
	}
	return strings.Join(lines, " ; ")
}

// has reports whether any of the sample's commands passes a test.
func (s *sample) has(test func(step) bool) bool { return slices.ContainsFunc(s.steps, test) }

// runs reports whether one of the sample's commands has a name.
func (s *sample) runs(name string) bool {
	return s.has(func(st step) bool { return st.Spec.Name == name })
}

func keysOf(steps ...step) (keys []string) {
	for _, st := range steps {
		if _, err := table.Resolve(st.Words); err != nil {
			continue
		}
		for key := range st.Spec.KeysIn(st.Args()) {
			keys = append(keys, string(key))
		}
	}
	slices.Sort(keys)
	return slices.Compact(keys)
}

func shardsOf(keys []string) (shards store.Shards) {
	for _, key := range keys {
		shards |= store.ShardOf([]byte(key))
	}
	return shards
}

func loadSamples(t *testing.T) (all []*sample) {
	paths, err := filepath.Glob("testdata/*.txt")
	if err != nil {
		t.Fatal(err)
	}
	for _, path := range paths {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		untagged := parseSamples(t, path, strings.ReplaceAll(string(text), "{}", ""))
		for i, tagged := range parseSamples(t, path, strings.ReplaceAll(string(text), "{}", tag)) {
			all = append(all, tagged)
			if gainsByScattering(tagged, untagged[i]) {
				untagged[i].untagged = true
				all = append(all, untagged[i])
			}
		}
	}
	return all
}

// gainsByScattering reports whether a sample reaches more partitions without its hash tag.
func gainsByScattering(tagged, untagged *sample) bool {
	named := keysOf(untagged.steps...)
	if len(named) != 1 {
		named = keysOf(slices.Concat(untagged.before, untagged.steps)...)
	}
	// The keys that a script or an object names are not in the Spec.
	hidesKeys := strings.Count(tagged.String(), tag)-strings.Count(untagged.String(), tag) > 1
	return hidesKeys || shardsOf(named) != shardsOf(keysOf(tagged.before...)) && len(named) > 1 && tagged.has(reachesData)
}

func reachesData(st step) bool { return st.Spec.TouchesData() }

func parseSamples(t *testing.T, path, text string) (all []*sample) {
	var scene sample
	for i, line := range strings.Split(text, "\n") {
		origin := fmt.Sprintf("%s:%d", path, i+1)
		add := func(steps *[]step, line string) { *steps = slices.Concat(*steps, parseSteps(t, origin, line)) }
		switch head, rest, _ := strings.Cut(line, " "); head {
		case "", "#":
		case "==":
			scene = sample{}
		case "before":
			add(&scene.before, rest)
		case "caller":
			add(&scene.caller, rest)
		case "waiter":
			add(&scene.waiter, rest)
		case "waker":
			add(&scene.waker, rest)
		case "after":
			add(&scene.after, rest)
		default:
			s := scene
			s.origin = origin
			add(&s.steps, line)
			all = append(all, &s)
		}
	}
	return all
}

func parseSteps(t *testing.T, origin, line string) (steps []step) {
	for text := range strings.SplitSeq(line, " ; ") {
		var st step
		text, st.fails = strings.CutPrefix(text, "!")
		text, st.varies = strings.CutPrefix(text, "?")
		st.words = commandtest.Split(t, text)
		var words [][]byte
		for _, word := range st.words {
			words = append(words, []byte(word))
		}
		var err error
		st.Request, err = table.Resolve(words)
		if st.Spec == nil {
			t.Fatalf("%s: %v", origin, err)
		}
		steps = append(steps, st)
	}
	return steps
}

func TestEveryCommandHasASample(t *testing.T) {
	sampled := map[*command.Spec]bool{}
	for _, s := range loadSamples(t) {
		for _, st := range s.steps {
			sampled[st.Spec] = true
		}
	}
	for spec := range table.All() {
		onlyGroups := len(spec.Subcommands()) > 0 && spec.Run == nil
		if !sampled[spec] && !onlyGroups {
			t.Errorf("%s has no sample: add a line to a file under testdata", spec.Name)
		}
	}
}
