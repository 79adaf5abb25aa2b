package catalog_test

import (
	"flag"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gridis/command"
	"gridis/command/catalog"
	"gridis/command/commandtest"
	"gridis/resp"
)

var (
	seed  = flag.Uint64("seed", 1, "for the random commands")
	steps = flag.Int("steps", 2000, "random commands in each run")
)

var table = catalog.Table()

// packings are the settings that each workload runs under, so that it meets every form of its type.
var packings = map[string][]string{
	"default": nil,
	"tiny": strings.Fields(`--hash-max-listpack-entries 3 --set-max-listpack-entries 3 --set-max-intset-entries 3
		--zset-max-listpack-entries 3 --list-max-listpack-size 3 --stream-node-max-entries 3 --hll-sparse-max-bytes 40`),
}

// workload is mostly one family's commands, with enough of the others' to give keys the wrong types.
type workload struct {
	*commandtest.Generator
	own    *commandtest.Vocabulary
	others []*commandtest.Vocabulary
	flags  []string
	recent []string
}

// eachWorkload leaves out the families that are named.
func eachWorkload(t *testing.T, test func(*testing.T, *workload), except ...string) {
	base := commandtest.ParseVocabulary(t, table, nil, readFile(t, "testdata/words"))
	paths, _ := filepath.Glob("testdata/*/words")
	paths = slices.DeleteFunc(paths, func(path string) bool { return slices.Contains(except, filepath.Base(filepath.Dir(path))) })
	var all []*commandtest.Vocabulary
	for _, path := range paths {
		all = append(all, commandtest.ParseVocabulary(t, table, base, readFile(t, path)))
	}
	for i, path := range paths {
		for n, packing := range slices.Sorted(maps.Keys(packings)) {
			t.Run(filepath.Base(filepath.Dir(path))+"/"+packing, func(t *testing.T) {
				generator := commandtest.NewGenerator(t, *seed<<1|uint64(n))
				test(t, &workload{Generator: generator, own: all[i], others: all, flags: packings[packing]})
			})
		}
	}
}

// request is a command of a workload. Its Spec is nil if the server will not run it.
type request struct {
	command.Request
	words   []string
	spoiled bool
}

func (w *workload) next() (r request) {
	vocabulary := w.own
	if w.IntN(6) == 0 {
		vocabulary = w.others[w.IntN(len(w.others))]
	}
	if r.words, r.spoiled = w.Command(vocabulary), w.IntN(6) == 0; r.spoiled {
		r.words = w.Spoil(r.words)
	}
	var line []byte
	var words [][]byte
	for _, word := range r.words {
		words = append(words, []byte(word))
		if len(line) < 300 {
			line = append(resp.AppendQuoted(line, []byte(word)), ' ')
		}
	}
	w.recent = append(w.recent[max(len(w.recent)-7, 0):], string(line))
	if resolved, err := table.Resolve(words); err == nil {
		r.Request = resolved
	}
	return r
}

func (w *workload) history() string { return "after\n" + strings.Join(w.recent, "\n") + "\n" }

func (r request) is(flags command.Flags) bool { return r.Spec != nil && r.Spec.Is(flags) }

func (r request) keys() (keys []string) {
	if r.Spec != nil {
		for key := range r.Spec.KeysIn(r.Args()) {
			keys = append(keys, string(key))
		}
	}
	return keys
}

// send puts a command that might block in a transaction, where it cannot.
func (r request) send(c *commandtest.Conn) resp.Value {
	if !r.is(command.Blocking) {
		return c.Do(r.words...)
	}
	c.Do("MULTI")
	c.Do(r.words...)
	return c.Do("EXEC").Items[0]
}

func connect3(s *commandtest.Server) *commandtest.Conn {
	c := s.Connect()
	c.Do("HELLO", "3")
	return c
}

// dumpAll covers the databases that the vocabulary names.
func dumpAll(c *commandtest.Conn, exact bool) []string {
	c.Do("SELECT", "1")
	second := c.Dump(exact)
	c.Do("SELECT", "0")
	return slices.Concat(c.Dump(exact), []string{"database 1"}, second)
}
