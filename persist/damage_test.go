package persist_test

import (
	"bytes"
	"log/slog"
	"maps"
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"gridis/persist"
	"gridis/persist/disk/disktest"
	"gridis/persist/frame"
)

const (
	lastLog      = "log-00000002"
	logHeadBytes = 34
)

// threeRecords is a snapshot, and a log in which each transaction adds 1 to both a and b.
// The first few are synced. It also says where each ends.
func threeRecords(t *testing.T, synced int) (files map[string][]byte, ends []int) {
	dir := disktest.New(nil)
	c := start(t, dir, "--appendfsync", "no").Connect()
	run(t, c, "MSET a 0 b 0", "SAVE")
	for i := range 3 {
		run(t, c, "MULTI", "INCR a", "INCR b", "EXEC")
		if i < synced {
			run(t, c, "WAITAOF 1 0 0")
		}
		ends = append(ends, len(dir.Files()[lastLog]))
	}
	return dir.Files(), ends
}

func with(files map[string][]byte, name string, data []byte) *disktest.Dir {
	files = maps.Clone(files)
	files[name] = data
	if data == nil {
		delete(files, name)
	}
	return disktest.New(files)
}

func flipped(data []byte, at int) []byte {
	data = bytes.Clone(data)
	data[at] ^= 0x10
	return data
}

func TestATornLastRecordIsCut(t *testing.T) {
	files, ends := threeRecords(t, 2)
	log := files[lastLog]
	for at := ends[1]; at < ends[2]; at++ {
		for _, torn := range [][]byte{log[:at], append(log[:at:at], make([]byte, 100)...), flipped(log, at)} {
			dir := with(files, lastLog, torn)
			c := start(t, dir).Connect()
			c.Expect("MGET a b", `["2", "2"]`)
			if size := len(dir.Files()[lastLog]); size != ends[1] {
				t.Fatalf("the log was cut at %d, not %d", size, ends[1])
			}
			c.Expect("INCR a", "3")
			if at%8 == 0 {
				start(t, killed(dir)).Connect().Expect("MGET a b", `["3", "2"]`)
			}
		}
	}
}

func TestWhatWasNeverSyncedIsCutThoughLaterRecordsAreWhole(t *testing.T) {
	files, ends := threeRecords(t, 1)
	holed := bytes.Clone(files[lastLog])
	clear(holed[ends[0]:ends[1]])
	start(t, with(files, lastLog, holed)).Connect().Expect("MGET a b", `["1", "1"]`)
}

func TestATornWriteToALogsHeadLosesNothing(t *testing.T) {
	files, _ := threeRecords(t, 3)
	for at := frame.HeadBytes; at < logHeadBytes; at++ {
		start(t, with(files, lastLog, flipped(files[lastLog], at))).Connect().Expect("MGET a b", `["3", "3"]`)
	}
}

// expectRefusal returns the error, having checked that the start changed nothing.
func expectRefusal(t *testing.T, dir *disktest.Dir, want string, flags ...string) string {
	t.Helper()
	dir.Before(func(op disktest.Op, name string) error {
		t.Errorf("the start went on to %s %s", op, name)
		return nil
	})
	err := tryLoad(dir, flags...)
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Fatalf("got %v, want %s", err, want)
	}
	return err.Error()
}

func TestDamageElsewhereStopsTheStart(t *testing.T) {
	files, ends := threeRecords(t, 3)
	for name, size := range map[string]int{lastLog: ends[2], "snapshot": len(files["snapshot"])} {
		for at := range size {
			if name == lastLog && at >= frame.HeadBytes && at < logHeadBytes {
				continue // there are two copies of this part
			}
			message := expectRefusal(t, with(files, name, flipped(files[name], at)), name+", at offset ")
			if offset, _ := strconv.Atoi(regexp.MustCompile(`offset (\d+)`).FindStringSubmatch(message)[1]); offset > at {
				t.Fatalf("byte %d is damaged, but: %s", at, message)
			}
		}
	}
	for _, name := range []string{"snapshot", lastLog} {
		for size := range files[name] {
			expectRefusal(t, with(files, name, files[name][:size]), name+", at offset ")
		}
	}
}

func TestMissingPartsStopTheStart(t *testing.T) {
	files, ends := threeRecords(t, 3)
	log := files[lastLog]
	expectRefusal(t, with(files, "snapshot", nil), "open snapshot")
	expectRefusal(t, with(files, lastLog, nil), lastLog+" is missing")
	expectRefusal(t, with(files, lastLog, append(log[:ends[0]:ends[0]], log[ends[1]:]...)), "follows record")

	dir := disktest.New(files)
	run(t, start(t, dir).Connect(), "INCR a")
	expectRefusal(t, with(dir.Files(), lastLog, nil), lastLog+" is missing")
	expectRefusal(t, with(dir.Files(), lastLog, log[:ends[2]-1]), lastLog+", at offset "+strconv.Itoa(ends[1]))
}

func TestWhatThisServerCannotHoldStopsTheStart(t *testing.T) {
	files, _ := threeRecords(t, 3)
	for _, name := range []string{"snapshot", lastLog} {
		expectRefusal(t, with(files, name, flipped(files[name], len("GRIDIS"))), "use a newer Gridis")
	}
	dir := disktest.New(nil)
	run(t, start(t, dir).Connect(), "SET k v", "SWAPDB 0 9")
	expectRefusal(t, killed(dir), "start with --databases 10", "--databases", "4")
}

func TestTheLossOfTheNewestLogsStopsTheStart(t *testing.T) {
	current, _ := threeRecords(t, 3)
	for _, files := range []map[string][]byte{current, fixture(t, 1)} {
		for range 2 {
			dir := disktest.New(files)
			start(t, dir)
			files = dir.PowerCut(rand.New(rand.NewPCG(*seed, 0))).Files()
			logs := slices.DeleteFunc(slices.Sorted(maps.Keys(files)), func(name string) bool { return !strings.HasPrefix(name, "log-") })
			newest := logs[len(logs)-1]
			expectRefusal(t, with(files, newest, nil), newest+" is missing")
		}
	}
}

func TestALossCanBeAcceptedInOneStep(t *testing.T) {
	files, ends := threeRecords(t, 3)
	restarted := disktest.New(files)
	run(t, start(t, restarted).Connect(), "MSET a 4 b 4")
	files = restarted.Files()
	for name, test := range map[string]struct {
		dir  *disktest.Dir
		want string
	}{
		"a copy of the snapshot": {disktest.New(map[string][]byte{"snapshot": files["snapshot"]}), `["0", "0"]`},
		"no first log":           {with(files, lastLog, nil), `["0", "0"]`},
		"no newest log":          {with(files, "log-00000003", nil), `["3", "3"]`},
		"a damaged head":         {with(files, lastLog, flipped(files[lastLog], 0)), `["0", "0"]`},
		"a damaged record":       {with(files, lastLog, flipped(files[lastLog], ends[1])), `["2", "2"]`},
	} {
		t.Run(name, func(t *testing.T) {
			dir, before := test.dir, test.dir.Files()
			expectRefusal(t, killed(dir), "start once with --accept-log-loss")
			if err := persist.AcceptLogLoss(dir, slog.Default()); err != nil {
				t.Fatal(err)
			}
			after := slices.Collect(maps.Values(dir.Files()))
			for name, data := range before {
				if !slices.ContainsFunc(after, func(kept []byte) bool { return bytes.Equal(kept, data) }) {
					t.Errorf("%s has not been kept", name)
				}
			}
			c := start(t, dir).Connect()
			c.Expect("MGET a b", test.want)
			c.Expect("SET a later", "+OK")
			start(t, killed(dir)).Connect().Expect("GET a", `"later"`)
			if err := persist.AcceptLogLoss(killed(dir), slog.Default()); err == nil || !strings.Contains(err.Error(), "is whole") {
				t.Errorf("with nothing lost: %v", err)
			}
		})
	}
}
