package conf

import (
	"path/filepath"
	"slices"
	"testing"
)

func TestImportsAddUp(t *testing.T) {
	inDirWith(t, "redis.conf", "import a.rdb\ndir data\nimport 'b c.rdb' d.rdb\n")
	got := parse(t, "redis.conf", "--import", "e f.rdb", "g.rdb", "--import=h.rdb").Import
	want := []string{filepath.Join("data", "a.rdb"), filepath.Join("data", "b c.rdb"), filepath.Join("data", "d.rdb"), "e f.rdb", "g.rdb", "h.rdb"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	if got := parse(t, "redis.conf", "--import", "").Import; len(got) > 0 {
		t.Errorf(`--import "" left %q`, got)
	}
}
