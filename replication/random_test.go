package replication_test

import (
	"flag"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"gridis/command"
	"gridis/command/catalog"
	"gridis/command/commandtest"
)

var (
	seed  = flag.Uint64("seed", 1, "for the random commands")
	steps = flag.Int("steps", 600, "random commands for each family")
)

// A workload makes up commands in the vocabularies that the command table's own tests have.
type workload struct {
	*commandtest.Generator
	table    *command.Table
	families map[string]*commandtest.Vocabulary
	names    []string
	recent   []string
	// byName allows writes by a range of members' names, which Redis leaves unspecified among unequal scores.
	byName   bool
	unwanted []string // words that no command may have
}

// newWorkload leaves out the families that are named.
func newWorkload(t *testing.T, without ...string) *workload {
	read := func(path string) string {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		return string(text)
	}
	w := &workload{Generator: commandtest.NewGenerator(t, *seed), table: catalog.Table(), byName: true, families: map[string]*commandtest.Vocabulary{}}
	base := commandtest.ParseVocabulary(t, w.table, nil, read("../command/catalog/testdata/words"))
	paths, _ := filepath.Glob("../command/catalog/testdata/*/words")
	for _, path := range paths {
		if name := filepath.Base(filepath.Dir(path)); !slices.Contains(without, name) {
			w.families[name], w.names = commandtest.ParseVocabulary(t, w.table, base, read(path)), append(w.names, name)
		}
	}
	return w
}

// write sends some writes, most of them one family's, some in transactions.
func (w *workload) write(s *server, family string, count int) {
	for w.recent = nil; count > 0; {
		batch := [][]string{w.next(family)}
		for w.IntN(3) == 0 {
			batch = append(batch, w.next(family))
		}
		count -= len(batch)
		if len(batch) > 1 || w.specOf(batch[0]).Is(command.Blocking) { // in a transaction it cannot block
			batch = slices.Concat([][]string{{"MULTI"}}, batch, [][]string{{"EXEC"}})
		}
		for _, words := range batch {
			s.Do(words...)
			line := strings.Join(words, " ")
			w.recent = append(w.recent, line[:min(len(line), 200)])
		}
	}
}

func (w *workload) next(family string) []string {
	for {
		name := family
		if w.IntN(6) == 0 {
			name = w.names[w.IntN(len(w.names))]
		}
		words := w.Command(w.families[name])
		if !w.byName && strings.Contains(strings.ToUpper(strings.Join(words, " ")), "BYLEX") {
			continue
		}
		if slices.ContainsFunc(words, func(word string) bool { return slices.Contains(w.unwanted, word) }) {
			continue
		}
		if w.specOf(words) != nil && w.specOf(words).Is(command.Write|command.MayReplicate) {
			return words
		}
	}
}

func (w *workload) specOf(words []string) *command.Spec {
	var request [][]byte
	for _, word := range words {
		request = append(request, []byte(word))
	}
	r, _ := w.table.Resolve(request)
	return r.Spec
}

// Replication does not say when a stream's consumer was active or a message was a duplicate, and Valkey reckons a group's lag in its own way.
var uncopied = regexp.MustCompile(`"active-time": (-1|"some time")|"lag": -?\w+|, "iids-duplicates": \d+`)

// Valkey lets a group be told that it has read more than there has been. Redis and Gridis cut that number down.
var entriesRead = regexp.MustCompile(`"entries-read": \w+`)

// dump covers the databases that the vocabularies name.
func (s *server) dump() (lines []string) {
	for _, db := range []string{"1", "0"} {
		s.Do("SELECT", db)
		for _, line := range s.Dump(false) {
			lines = append(lines, db+" "+uncopied.ReplaceAllString(line, ""))
		}
	}
	return lines
}

func expectSame(t *testing.T, got, want *server, context ...string) {
	t.Helper()
	lines, wanted := got.dump(), want.dump()
	if want.info("server_name") == "valkey" {
		for _, dump := range [][]string{lines, wanted} {
			for i, line := range dump {
				dump[i] = entriesRead.ReplaceAllString(line, "")
			}
		}
	}
	if difference := commandtest.Difference(lines, wanted); difference != "" {
		t.Fatalf("the copy differs after\n%s\n%s", strings.Join(context, "\n"), difference)
	}
}

// exercise has a replica begin to follow a master that has data, and then compares it with a model after every few commands.
func (w *workload) exercise(t *testing.T, master, replica, model *server, stepsPerFamily int) {
	const stepsPerCheck = 50
	for _, family := range w.names {
		w.write(master, family, 30)
	}
	replica.follow(master)
	if model != master { // both start from one state, since Redis does not pass on the padding of a BITFIELD that fails
		model.follow(master)
		model.catchUp(master)
		replica.catchUp(master)
	}
	for _, family := range w.names {
		for range stepsPerFamily / stepsPerCheck {
			w.write(master, family, stepsPerCheck)
			replica.catchUp(master)
			if model != master {
				model.catchUp(master)
			}
			expectSame(t, replica, model, w.recent...)
		}
		if w.IntN(2) == 0 {
			master.run("FLUSHALL")
		}
	}
}

// tiny has collections leave their packed forms early.
var tiny = settings{
	"hash-max-listpack-entries": "3", "set-max-listpack-entries": "3", "set-max-intset-entries": "3",
	"zset-max-listpack-entries": "3", "list-max-listpack-size": "3", "stream-node-max-entries": "3",
}

func TestGridisFollowsGridis(t *testing.T) {
	t.Parallel()
	master, replica, second := startGridis(t, tiny), startGridis(t, nil), startGridis(t, nil)
	second.follow(replica)
	newWorkload(t).exercise(t, master, replica, master, *steps)
	if syncs := replica.log.count("copying the source"); syncs != 1 {
		t.Errorf("there were %d full syncs", syncs)
	}
	eventually(t, "the replica's replica", func() bool { return slices.Equal(second.dump(), master.dump()) })
}

func TestASpreadTenantFollowsAWholeOne(t *testing.T) {
	t.Parallel()
	whole, spread := startCluster(t, settings{"placement": "whole"}), startCluster(t, settings{"placement": "spread"})
	master := slices.IndexFunc(whole, func(m *server) bool { // one that has to pull the writes from the leader
		return string(m.Do("SENTINEL", "GET-MASTER-ADDR-BY-NAME", "default").Items[1].Text) != m.port
	})
	newWorkload(t).exercise(t, whole[master], spread[1], whole[master], *steps/6)
	spread[0].Expect("PSYNC ? -1", "-NOMASTERLINK a replica needs one order of writes…")
}

// workloadFor leaves out what a program has no types for.
func workloadFor(t *testing.T, program string) *workload {
	if !strings.Contains(program, "valkey") {
		return newWorkload(t, "json")
	}
	w := newWorkload(t, "json", "array", "vectorset")
	w.unwanted = []string{"IDMP", "IDMPAUTO", "XIDMPRECORD", "XCFGSET", "XNACK"}
	return w
}

func TestRedisFollowsGridis(t *testing.T) {
	eachProgram(t, func(t *testing.T, program string) {
		master := startGridis(t, tiny)
		replica := startProgram(t, program, "--propagation-error-behavior", "panic")
		workloadFor(t, program).exercise(t, master, replica, master, *steps)
		if syncs := master.log.count("resumed=false"); syncs != 1 {
			t.Errorf("there were %d full syncs", syncs)
		}
	})
}

func TestGridisFollowsRedis(t *testing.T) {
	eachProgram(t, func(t *testing.T, program string) {
		for _, diskless := range []string{"yes", "no"} {
			// Redis does not tell its own replicas everything about a stream's groups, so one of those is the model.
			master, model := startProgram(t, program, "--repl-diskless-sync", diskless, "--stream-node-max-entries", "3"), startProgram(t, program)
			replica := startGridis(t, nil)
			w := workloadFor(t, program)
			w.byName = false
			w.exercise(t, master, replica, model, *steps/2)
			master.await("sync_full", "2")
		}
	})
}
