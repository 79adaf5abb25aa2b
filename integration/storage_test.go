package integration

import (
	"encoding/json"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"
)

const savedByRedis = "../command/dump/testdata/redis-8.8.rdb"

func contentsOf(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func fileWith(t *testing.T, dir, name, text string) (path string) {
	t.Helper()
	path = filepath.Join(dir, name)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func expectNoStart(t *testing.T, want string, flags ...string) {
	t.Helper()
	output, err := exec.CommandContext(t.Context(), binary, append(flags, "--port", "0")...).CombinedOutput()
	if err == nil || !strings.Contains(string(output), want) {
		t.Errorf("%v: %v, printing %q; want %q", flags, err, output, want)
	}
}

func TestADirectoryIsOneServersAndItsOwners(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "data")
	start(t, "--dir", dir)
	expectNoStart(t, "another Gridis is using this data directory", "--dir", dir)
	paths, _ := filepath.Glob(filepath.Join(dir, "*"))
	for _, path := range append(paths, dir) {
		if info, err := os.Stat(path); err != nil || runtime.GOOS != "windows" && info.Mode()&0o077 != 0 {
			t.Errorf("others can read %s (%v)", path, err)
		}
	}
}

func TestWithNoLogAStopSavesOrTouchesNothing(t *testing.T) {
	for rules, want := range map[string]string{"3600 1": `"v"`, "": "nil"} {
		flags := []string{"--dir", filepath.Join(t.TempDir(), "data"), "--appendonly", "no", "--save", rules}
		p := start(t, flags...)
		p.Connect().Expect("SET k v", "+OK")
		_ = p.cmd.Process.Signal(syscall.SIGTERM)
		if _, err := p.wait(); err != nil {
			t.Fatal(err)
		}
		start(t, flags...).Connect().Expect("GET k", want)
		if _, err := os.Stat(flags[1]); (err == nil) != (rules != "") {
			t.Errorf("with save %q, the directory: %v", rules, err)
		}
	}
}

func TestImportFillsOnlyANewDirectory(t *testing.T) {
	dir, dump := t.TempDir(), contentsOf(t, savedByRedis)
	whole, cut := fileWith(t, t.TempDir(), "whole.rdb", dump), fileWith(t, t.TempDir(), "cut.rdb", dump[:len(dump)-1])
	expectNoStart(t, "cannot import "+cut, "--dir", dir, "--import", cut)
	start(t, "--dir", dir, "--import", whole).kill()
	expectNoStart(t, "--import needs a new data directory", "--dir", dir, "--import", whole)
	c := start(t, "--dir", dir).Connect()
	c.Expect("LLEN list:long", "1500")
	c.Expect("FCALL greet 0 you", `"hello you"`)
}

func TestTakesOverRedisDirectory(t *testing.T) {
	dir := t.TempDir()
	dump, log := fileWith(t, dir, "dump.rdb", contentsOf(t, savedByRedis)), fileWith(t, dir, "appendonly.aof", "")
	expectNoStart(t, "start Gridis once with --import "+dump, "--dir", dir)
	if err := os.Remove(log); err != nil {
		t.Fatal(err)
	}
	p := start(t, "--dir", dir)
	p.Connect().Expect("INCR small", "8")
	p.kill()
	start(t, "--dir", dir).Connect().Expect("INCR small", "9")
}

func TestRedisCLIExportsAFileThatRedisAccepts(t *testing.T) {
	if !*withRedis {
		t.Skip("needs -redis")
	}
	dump, _ := filepath.Abs(savedByRedis)
	_, port, _ := net.SplitHostPort(start(t, "--import", dump).address)
	exported := filepath.Join(t.TempDir(), "out.rdb")
	for _, cmd := range []*exec.Cmd{exec.Command("redis-cli", "-p", port, "--rdb", exported), exec.Command("redis-check-rdb", exported)} {
		if output, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("%v: %v\n%s", cmd.Args, err, output)
		}
	}
	start(t, "--import", exported).Connect().Expect("LLEN list:long", "1500")

	// This overwrites a longer file.
	if output, err := exec.Command("redis-cli", "-p", port, "--functions-rdb", exported).CombinedOutput(); err != nil {
		t.Fatalf("--functions-rdb: %v\n%s", err, output)
	}
	c := start(t, "--import", exported).Connect()
	c.Expect("DBSIZE", "0")
	c.Expect("FCALL greet 0 you", `"hello you"`)
}

func TestRunsFromAFileAndRewritesIt(t *testing.T) {
	dir := t.TempDir()
	file := fileWith(t, dir, "redis.conf", "dir '"+dir+"'\nport 1\nlogfile server.log\nlog-format json\ntcp-backlog 511\nuser ann on >old +@all\n")
	p := start(t, file)
	c := p.Connect()
	c.Expect("CONFIG SET maxmemory-policy allkeys-lru timeout 77", "+OK")
	c.Expect("ACL SETUSER ann resetpass >hunter2", "+OK")
	c.Expect("CONFIG REWRITE", "+OK")
	p.kill()
	if text := contentsOf(t, file); strings.Contains(text, "hunter2") {
		t.Errorf("the file has a password:\n%s", text)
	}
	c = start(t, file).Connect()
	c.Expect("AUTH ann hunter2", "+OK")
	c.Expect("CONFIG GET maxmemory-policy timeout", `["maxmemory-policy", "allkeys-lru", "timeout", "77"]`)

	for _, level := range []string{"warning", "notice"} {
		c.Expect("CONFIG SET loglevel "+level, "+OK")
		c.Expect(`EVAL "redis.log(redis.LOG_NOTICE, ARGV[1])" 0 under-`+level, "nil")
	}
	log := contentsOf(t, filepath.Join(dir, "server.log"))
	if !strings.Contains(log, `"settings":"tcp-backlog"`) || !strings.Contains(log, "under-notice") || strings.Contains(log, "under-warning") {
		t.Errorf("the log is:\n%s", log)
	}
	for line := range strings.Lines(log) {
		if !json.Valid([]byte(line)) {
			t.Errorf("not JSON: %s", line)
		}
	}
}

func TestACopyOfTheSnapshotIsRestoredAsTheErrorSays(t *testing.T) {
	dir, restored := t.TempDir(), t.TempDir()
	c := start(t, "--dir", dir).Connect()
	c.Expect("SET k v", "+OK")
	c.Expect("SAVE", "+OK")
	fileWith(t, restored, "snapshot", contentsOf(t, filepath.Join(dir, "snapshot")))
	expectNoStart(t, "start once with --accept-log-loss", "--dir", restored)
	start(t, "--dir", restored, "--accept-log-loss").kill()
	start(t, "--dir", restored).Connect().Expect("GET k", `"v"`)
}
