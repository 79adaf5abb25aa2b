package persist_test

import (
	"bytes"
	"maps"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"gridis/persist/disk/disktest"
)

const lastLog = "log-00000002"

// threeRecords is a snapshot, and a log in which each transaction adds 1 to both a and b. It also says where each ends.
func threeRecords(t *testing.T) (files map[string][]byte, ends []int) {
	dir := disktest.New(nil)
	c := start(t, dir).Connect()
	run(t, c, "MSET a 0 b 0", "SAVE")
	for range 3 {
		run(t, c, "MULTI", "INCR a", "INCR b", "EXEC")
		ends = append(ends, len(dir.Files()[lastLog]))
	}
	return dir.Files(), ends
}

func with(files map[string][]byte, name string, data []byte) *disktest.Dir {
	files = maps.Clone(files)
	if files[name] = data; data == nil {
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
	files, ends := threeRecords(t)
	log := files[lastLog]
	for at := ends[1]; at < ends[2]; at++ {
		for _, torn := range [][]byte{log[:at], append(log[:at:at], make([]byte, 100)...), flipped(log, at)} {
			dir := with(files, lastLog, torn)
			c := start(t, dir).Connect()
			c.Expect("MGET a b", `["2", "2"]`)
			if size := len(dir.Files()[lastLog]); size != ends[1] {
				t.Fatalf("the log was cut at %d, not %d", size, ends[1])
			}
			if c.Expect("INCR a", "3"); at%8 == 0 {
				start(t, killed(dir)).Connect().Expect("MGET a b", `["3", "2"]`)
			}
		}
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
	files, ends := threeRecords(t)
	for name, size := range map[string]int{lastLog: ends[1], "snapshot": len(files["snapshot"])} {
		for at := range size {
			message := expectRefusal(t, with(files, name, flipped(files[name], at)), name+", at offset ")
			if offset, _ := strconv.Atoi(regexp.MustCompile(`offset (\d+)`).FindStringSubmatch(message)[1]); offset > at {
				t.Fatalf("byte %d is damaged, but: %s", at, message)
			}
		}
	}
	for size := range files["snapshot"] {
		expectRefusal(t, with(files, "snapshot", files["snapshot"][:size]), "snapshot, at offset ")
	}
}

func TestMissingPartsStopTheStart(t *testing.T) {
	files, ends := threeRecords(t)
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
	files, _ := threeRecords(t)
	for _, name := range []string{"snapshot", lastLog} {
		expectRefusal(t, with(files, name, flipped(files[name], len("GRIDIS"))), "use a newer Gridis")
	}
	dir := disktest.New(nil)
	run(t, start(t, dir).Connect(), "SET k v", "SWAPDB 0 9")
	expectRefusal(t, killed(dir), "start with --databases 10", "--databases", "4")
}
