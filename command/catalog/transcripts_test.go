package catalog_test

import (
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"gridis/command/commandtest"
)

var (
	withRedis = flag.Bool("redis", false, "also hold the tests to the redis-server on PATH")
	update    = flag.Bool("update", false, "rewrite docs/commands.md, and the transcripts' replies: from Redis, or if marked @gridis from Gridis")
)

// eachFile runs a subtest, named by its path under dir, for each file that matches.
func eachFile(t *testing.T, dir, pattern string, test func(t *testing.T, path, text string)) {
	paths, err := filepath.Glob(filepath.Join(dir, pattern))
	if err != nil || len(paths) == 0 {
		t.Fatalf("no files match %s: %v", pattern, err)
	}
	for _, path := range paths {
		name, _ := filepath.Rel(dir, strings.TrimSuffix(path, filepath.Ext(path)))
		t.Run(name, func(t *testing.T) { test(t, path, readFile(t, path)) })
	}
}

func readFile(t *testing.T, path string) string {
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func onGridis(t *testing.T, tr *commandtest.Transcript, play func(*commandtest.Server)) {
	test := func(t *testing.T) { play(commandtest.Start(t, tr.Flags...)) }
	if tr.RealTime {
		test(t)
	} else {
		commandtest.WithFakeClock(t, test)
	}
}

func TestTranscripts(t *testing.T) {
	eachFile(t, "testdata", "*/*.txt", func(t *testing.T, path, text string) {
		transcripts := commandtest.ParseTranscripts(t, text)
		rewritten := transcripts[0].String()
		for _, tr := range transcripts[1:] {
			t.Run(tr.Title, func(t *testing.T) {
				switch {
				case *update && tr.OnlyGridis:
					onGridis(t, tr, tr.Record)
				case *update:
					tr.Record(commandtest.StartRedis(t, tr.Flags...))
				case *withRedis && !tr.OnlyGridis:
					t.Run("redis", func(t *testing.T) { tr.Check(commandtest.StartRedis(t, tr.Flags...)) })
				}
				onGridis(t, tr, tr.Check)
			})
			rewritten += tr.String()
		}
		if *update && rewritten != text {
			if err := os.WriteFile(path, []byte(rewritten), 0o644); err != nil {
				t.Fatal(err)
			}
		}
	})
}

func TestExamplesInTheDocs(t *testing.T) {
	eachFile(t, "../../docs", "*.md", func(t *testing.T, _, page string) {
		if tr, found := commandtest.ParseExamples(t, page); found {
			onGridis(t, tr, tr.Check)
		}
	})
}
