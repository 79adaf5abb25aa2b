package cluster_test

import (
	"archive/zip"
	"bytes"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"gridis/cluster/clustertest"
	"gridis/command/commandtest"
	"gridis/persist/disk"
	"gridis/persist/frame"
)

var record = flag.Bool("record", false, "make the fixture of a new version of the format")

func TestOpensEveryVersionOfTheFormat(t *testing.T) {
	t.Parallel()
	for version := 1; version <= frame.Version; version++ {
		path := fmt.Sprintf("testdata/version-%d.zip", version)
		if *record && version == frame.Version {
			commandtest.WithFakeClock(t, func(t *testing.T) { recordFixture(t, path) })
		}
		fixture, err := zip.OpenReader(path)
		if err != nil {
			t.Fatal(err)
		}
		dir := t.TempDir()
		want, err := fs.ReadFile(fixture, "contents.txt")
		if err := errors.Join(err, os.CopyFS(dir, fixture), fixture.Close()); err != nil {
			t.Fatal(err)
		}
		commandtest.WithFakeClock(t, func(t *testing.T) {
			if difference := commandtest.Difference(describe(t, clustertest.StartIn(t, dir, 3), version), strings.Split(string(want), "\n")); difference != "" {
				t.Error(difference)
			}
		})
	}
}

func logIn(t *testing.T, g *clustertest.Grid) (conns []*commandtest.Conn) {
	for _, tenant := range []string{"default", "shop"} {
		c := g.Member(2).Connect()
		mustDo(t, c, "HELLO", "3", "AUTH", tenant, "secret")
		conns = append(conns, c)
	}
	return conns
}

func describe(t *testing.T, g *clustertest.Grid, version int) (lines []string) {
	for _, c := range logIn(t, g) {
		lines = append(lines, c.Dump(true)...)
		for _, question := range append(commandtest.ShownBy(version), `KEYSET.QBE things '{"n":7}'`, "INVOKE p k", "TIMER.GET far", "CONFIG GET maxmemory-policy", "ACL USERS") {
			lines = append(lines, question+" "+commandtest.Render(mustDo(t, c, commandtest.Split(t, question)...)))
		}
	}
	return lines
}

func doAll(t *testing.T, c *commandtest.Conn, lines []string) {
	for _, line := range lines {
		mustDo(t, c, commandtest.Split(t, line)...)
	}
}

// recordFixture leaves one member with a snapshot that it has taken, and the others with those that they were sent.
func recordFixture(t *testing.T, path string) {
	dir := t.TempDir()
	g := clustertest.StartIn(t, dir, 1, "--placement", "spread")
	founder := g.Member(1).Connect()
	doAll(t, founder, []string{"CONFIG SET requirepass secret", "TENANT.CREATE shop PASSWORD secret NEARCACHE 1mb", "SET early 1", "SAVE"})
	g.Start(2)
	g.Start(3)
	g.Settle()
	for _, c := range logIn(t, g) {
		doAll(t, c, []string{
			"KEYSET.CREATE things h:<id> INDEX n", `PROCESSOR.DEPLOY p "return 'one'"`, "TIMER.SET far AT 4000000000000 DO INCR fired",
			"CONFIG SET maxmemory-policy allkeys-lfu", "ACL SETUSER ann on >ann",
		})
		fill(t, c, 30)
		for _, a := range commandtest.Additions {
			doAll(t, c, a.Makes)
		}
	}
	mustDo(t, founder, "SAVE")
	mustDo(t, founder, "TENANT.SET", "shop", "PLACEMENT", "SPREAD")
	for !strings.Contains(commandtest.Render(mustDo(t, founder, "TENANT.INFO", "shop")), `"partitions", 32`) {
		time.Sleep(100 * time.Millisecond)
	}
	for _, c := range logIn(t, g) {
		for _, a := range commandtest.Additions {
			doAll(t, c, a.Changes)
		}
	}
	mustDo(t, founder, "SET", "late", "1")
	contents := strings.Join(describe(t, g, frame.Version), "\n")
	for number := 1; number <= 3; number++ {
		g.Stop(number)
	}
	reserves, _ := filepath.Glob(filepath.Join(dir, "*", "cluster", disk.ReserveName)) // the pattern is sound
	for _, reserve := range reserves {
		if err := os.Remove(reserve); err != nil {
			t.Fatal(err)
		}
	}
	var packed bytes.Buffer
	archive := zip.NewWriter(&packed)
	err := errors.Join(os.WriteFile(filepath.Join(dir, "contents.txt"), []byte(contents), 0o644),
		archive.AddFS(os.DirFS(dir)), archive.Close(), os.WriteFile(path, packed.Bytes(), 0o644))
	if err != nil {
		t.Fatal(err)
	}
}
