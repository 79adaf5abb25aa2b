package replication_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"gridis/node"
	"gridis/persist/rdb/rdbtest"
	"gridis/replication/backup"
)

// indexedFile has a hash, an index of it, and an index that Gridis cannot serve.
var indexedFile = rdbtest.File(rdbtest.ModuleData("ft_index0", 26, `2
	'books 0 1  'title 0 1 1 0 0 1.0  'HASH 1 'book: 0 0 0 0 1.0 0 0  0 1 'shelf
	'sounds 0 1  'title 0 1 8 0 0 1.0  'HASH 1 'book: 0 0 0 0 1.0 0 0  0 0`) + "\x04\x06book:1\x01\x05title\x03tea")

const foundTheBook = `{…"results": [{"id": "book:1", "values": []}], "total_results": 1…}`

func (s *server) expectIndexed() {
	s.t.Helper()
	s.Expect("FT._LIST", `~["books"]`)
	s.Expect("FT.SEARCH shelf teas NOCONTENT", foundTheBook)
}

func TestSearchIndexesComeWithAFile(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	path := filepath.Join(dir, "indexed.rdb")
	if err := os.WriteFile(path, []byte(indexedFile), 0o600); err != nil {
		t.Fatal(err)
	}
	imported := startWith(t, node.Options{Dir: dir, Settings: settings{"import": path}})
	imported.expectIndexed()
	imported.stop()
	startWith(t, node.Options{Dir: dir}).expectIndexed()

	s := startCluster(t, settings{"placement": "spread"})[0]
	s.run("FT.CREATE books SCHEMA year NUMERIC")
	expectGridis(t, "…has data already…", "restore", path, s.url(""))
	var said strings.Builder
	err := (&backup.Client{Output: &said, Progress: &said}).Restore(t.Context(), []string{"--replace", path, s.url("")})
	if err != nil || !strings.Contains(said.String(), `the search index "sounds" is left behind: ERR PHONETIC`) {
		t.Errorf("restore said %q: %v", &said, err)
	}
	s.expectIndexed()
}

func TestARestoreDropsOnlyTheIndexesThatItReplaces(t *testing.T) {
	t.Parallel()
	s, path := startGridis(t, nil), filepath.Join(t.TempDir(), "indexed.rdb")
	if err := os.WriteFile(path, []byte(indexedFile), 0o600); err != nil {
		t.Fatal(err)
	}
	s.run("FT.CREATE sounds SCHEMA title TAG\nFT.CREATE years SCHEMA year NUMERIC\nFT.ALIASADD books years")
	expectGridis(t, "…Restored 1 key…", "restore", "--replace", path, s.url(""))
	s.Expect("FT._LIST", `~["books", "sounds", "years"]`)
	s.Expect("FT.SEARCH books teas NOCONTENT", foundTheBook)
	s.Expect("FT.SEARCH sounds @title:{tea} NOCONTENT", foundTheBook)
}

func TestACopyHasItsSourcesSearchIndexes(t *testing.T) {
	t.Parallel()
	m, s := startFakeMaster(t), startGridis(t, nil)
	s.follow(m.server)
	apply := s.applier(m.accept(indexedFile))
	apply("_FT._ALIASADDIFNX shelf books\n_FT._ALTERIFNX sounds SCHEMA ADD year NUMERIC")
	s.expectIndexed()
	apply("HSET book:1 year 1990\n" + strings.Repeat("_FT._ALTERIFNX books SCHEMA ADD year NUMERIC\nFT._ALIASDELIFX shelf\n", 2))
	s.Expect("FT.SEARCH books '@year:[1990 1990]' NOCONTENT", foundTheBook)
	s.Expect("FT.SEARCH shelf tea", "-shelf: no such index")
	apply("_FT._CREATEIFNX books SCHEMA title TAG\nFT.CREATE years SCHEMA year NUMERIC\n" + strings.Repeat("_FT._DROPINDEXIFX years _FORCEKEEPDOCS\n", 2))
	s.Expect("FT._LIST", `~["books"]`)
	s.Expect("FT.SEARCH books @title:{tea} NOCONTENT", foundTheBook)
	apply("FUNCTION DELETE gone\nFLUSHALL")
	s.Expect("FT._LIST", `~[]`)
}
