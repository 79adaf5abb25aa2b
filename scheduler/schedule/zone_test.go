package schedule_test

import (
	"archive/zip"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"gridis/scheduler/schedule"
)

// The time package reads ZONEINFO once, so the test runs again in a process that starts with it.
func TestTheHostsZoneFilesAreIgnored(t *testing.T) {
	const marker = "misleading-zones"
	if !strings.HasSuffix(os.Getenv("ZONEINFO"), marker) {
		dir := filepath.Join(t.TempDir(), marker)
		writeTokyoAs(t, dir, "Iceland", "Atlantis")
		again := exec.Command(os.Args[0], "-test.run", t.Name())
		again.Env = append(os.Environ(), "ZONEINFO="+dir)
		if output, err := again.CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, output)
		}
		return
	}
	if _, err := schedule.ParseCron("@daily", "Atlantis"); err == nil {
		t.Error("a zone that only this host has is accepted")
	}
	start := millis(t, "2027-01-01 01:00:00 +0000")
	if due := parse(t, "@daily", "Iceland").Next(start, start); due != millis(t, "2027-01-02 00:00:00 +0000") {
		t.Errorf("midnight in Iceland is at %d", due)
	}
}

func writeTokyoAs(t *testing.T, dir string, names ...string) {
	t.Helper()
	archive, err := zip.OpenReader("zoneinfo.zip")
	if err != nil {
		t.Fatal(err)
	}
	defer archive.Close()
	rules, err := fs.ReadFile(archive, "Asia/Tokyo")
	if err != nil {
		t.Fatal(err)
	}
	if err := os.Mkdir(dir, 0o755); err != nil {
		t.Fatal(err)
	}
	for _, name := range names {
		if err := os.WriteFile(filepath.Join(dir, name), rules, 0o644); err != nil {
			t.Fatal(err)
		}
	}
}
