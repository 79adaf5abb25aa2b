package consensus

import (
	"bytes"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"gridis/persist/disk"
	"gridis/persist/disk/disktest"
	"gridis/persist/frame"
)

func openNotebook(dir disk.Dir) (*MultiRaft, *notebook, error) {
	machine := new(notebook)
	h, err := Open(Options{
		Dir: dir, Reserve: disk.NewReserve(dir), Member: 1, Machines: []StateMachine{machine},
		Changed: func() {}, Compaction: func() (_, _ int64) { return 0, 0 },
	})
	return h, machine, err
}

// runWith starts a member, commits some lines, stops it, and returns the lines that it had loaded.
func runWith(t *testing.T, dir disk.Dir, lines ...string) []string {
	t.Helper()
	h, machine, err := openNotebook(dir)
	if err != nil {
		t.Fatal(err)
	}
	h.Start()
	time.Sleep(time.Second)
	for _, line := range lines {
		if err := h.Group(0).Append(func(data []byte) []byte { return append(data, line...) }).Wait(); err != nil {
			t.Fatal(err)
		}
	}
	if err := h.Close(); err != nil {
		t.Fatal(err)
	}
	return machine.lines
}

// threeLogs has the line "one" in the second log, and "two" in the third.
func threeLogs(t *testing.T) map[string][]byte {
	dir := disktest.New(nil)
	if err := Bootstrap(dir, 1, [][]uint64{{1}}, func(int, func([]byte) error) error { return nil }); err != nil {
		t.Fatal(err)
	}
	runWith(t, dir, "one")
	runWith(t, dir, "two")
	return dir.Files()
}

func TestAMemberThatHasLostSomeOfItsLogDoesNotStart(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const newest = "log-00000003"
		whole := threeLogs(t)
		for want, spoil := range map[string]func(map[string][]byte){
			newest + " is missing": func(files map[string][]byte) { delete(files, newest) },
			"the oldest log file": func(files map[string][]byte) {
				maps.DeleteFunc(files, func(name string, _ []byte) bool { return strings.HasPrefix(name, "log-") })
			},
			newest + ", at offset": func(files map[string][]byte) {
				files[newest] = bytes.Replace(files[newest], []byte("two"), []byte("TWO"), 1)
			},
		} {
			files := maps.Clone(whole)
			spoil(files)
			dir := disktest.New(files)
			if _, _, err := openNotebook(dir); err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), rejoin) {
				t.Errorf("got %v, want %s", err, want)
			}
			if !maps.EqualFunc(dir.Files(), files, bytes.Equal) {
				t.Errorf("%s: the files have changed", want)
			}
		}
	})
}

func TestAMemberCutsWhatItNeverSynced(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		files := threeLogs(t)
		hole := make([]byte, 100)
		files["log-00000003"] = frame.Append(append(files["log-00000003"], hole...), frame.Record{Kind: frame.Reset})
		if lines := runWith(t, disktest.New(files)); !slices.Equal(lines, []string{"one", "two"}) {
			t.Errorf("it has %q", lines)
		}
	})
}

func TestWhatComesBeforeALossCanBeSalvaged(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		files := threeLogs(t)
		delete(files, "log-00000003")
		dir := disktest.New(files)
		if err := AcceptLogLoss(dir, 1, slog.Default()); err != nil {
			t.Fatal(err)
		}
		var lines []string
		_, err := Recover([]disk.Dir{dir}, 1, func(_ int, data []byte) error {
			lines = append(lines, string(data))
			return nil
		}, func(int) error { return nil })
		if err != nil || !slices.Equal(lines, []string{"one"}) {
			t.Errorf("it has %q: %v", lines, err)
		}
	})
}
