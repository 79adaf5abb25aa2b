package integration

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// dumpWith is an RDB file with one string, whose name and value are short.
func dumpWith(key, value string) string {
	const end = "\xff\x00\x00\x00\x00\x00\x00\x00\x00"
	return "REDIS0009\x00" + string(rune(len(key))) + key + string(rune(len(value))) + value + end
}

func TestEveryImportIsLoadedOrNone(t *testing.T) {
	dumps, dir := t.TempDir(), t.TempDir()
	a, b := fileWith(t, dumps, "a.rdb", dumpWith("a", "1")), fileWith(t, dumps, "b.rdb", dumpWith("b", "2"))
	clash := fileWith(t, dumps, "clash.rdb", dumpWith("a", "3"))
	expectNoStart(t, `key "a" in database 0: it is also in `+a, "--dir", dir, "--import", a, b, clash)
	if left, _ := os.ReadDir(dir); len(left) != 1 || left[0].Name() != "lock" {
		t.Errorf("the directory has %v", left)
	}
	start(t, "--dir", dir, "--import", a, "--import", b).kill()
	start(t, "--dir", dir).Connect().Expect("MGET a b", `["1", "2"]`)
}

// startIn is start in a working directory, and with a file there.
func startIn(t *testing.T, dir string, flags ...string) *process {
	t.Helper()
	cmd := exec.Command(binary, append([]string{"redis.conf", "--port", "0"}, flags...)...)
	cmd.Dir = dir
	p := launch(t, cmd)
	p.awaitReady()
	return p
}

func TestWithNoDirRedisFilesAreInTheWorkingDirectory(t *testing.T) {
	dir := t.TempDir()
	fileWith(t, dir, "redis.conf", "dbfilename my.rdb\naclfile users.acl\n")
	fileWith(t, dir, "users.acl", "user ann on >secret +@all\n")
	fileWith(t, dir, "my.rdb", dumpWith("n", "7"))
	log := fileWith(t, dir, "appendonly.aof", "")
	if output := startIn(t, dir).kill(); !strings.Contains(output, "start Gridis once with --import my.rdb") {
		t.Errorf("beside Redis's log, it printed %s", output)
	}
	if err := os.Remove(log); err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{"8", "9"} { // the second time, its own data counts and the dump does not
		p := startIn(t, dir)
		c := p.Connect()
		c.Expect("INCR n", want)
		c.Expect("AUTH ann secret", "+OK")
		p.kill()
	}
	if _, err := os.Stat(filepath.Join(dir, "gridis-data", "snapshot")); err != nil {
		t.Error(err)
	}
	startIn(t, dir, "--dir", t.TempDir(), "--aclfile", "").Connect().Expect("GET n", "nil")
}
