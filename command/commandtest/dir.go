package commandtest

import (
	"os"
	"testing"
)

// QuickDir is a temporary directory for little data. It is in memory where the system offers that, so that no write waits for a sync.
func QuickDir(t testing.TB) string {
	dir, err := os.MkdirTemp("/dev/shm", "gridis-test")
	if err != nil {
		return t.TempDir()
	}
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	return dir
}
