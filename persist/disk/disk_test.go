package disk

import (
	"path/filepath"
	"slices"
	"testing"

	"gridis/internal/atomicfile"
)

func TestTheParentOfEachNewDirectoryIsSynced(t *testing.T) {
	top := t.TempDir()
	for _, want := range [][]string{{filepath.Join(top, "a"), top}, nil} {
		var synced []string
		err := makeDirectory(filepath.Join(top, "a", "b")+"/", func(path string) error {
			synced = append(synced, path)
			return atomicfile.SyncDirectory(path)
		})
		if err != nil || !slices.Equal(synced, want) {
			t.Errorf("synced %q, want %q: %v", synced, want, err)
		}
	}
}
