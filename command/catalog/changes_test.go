package catalog_test

import (
	"flag"
	"slices"
	"strings"
	"testing"
	"time"

	"gridis/command"
	"gridis/command/catalog"
	"gridis/command/commandtest"
)

// undone is a command that runs another, and rolls it back.
var undone = command.Family{Commands: []command.Spec{{Name: "UNDONE", Syntax: "word...", Scope: command.ScopeTenant,
	Run: func(c *command.Call) error {
		r, err := c.Table.Resolve(c.Args)
		if err != nil {
			return err
		}
		defer c.Tx.Rollback(c.Tx.Savepoint())
		_ = c.Run(r, c.Reply)
		return nil
	},
}}}

func TestChangesCanBeReplayedAndUndone(t *testing.T) {
	wrote := map[string]bool{}
	eachWorkload(t, func(t *testing.T, w *workload) {
		commandtest.WithFakeClock(t, func(t *testing.T) {
			leader, follower := commandtest.StartWithFollower(t, command.NewTable(append(catalog.Families(), undone)...), w.flags...)
			primary, followerConn := connect3(leader), connect3(follower.Server)

			for step := 1; step <= *steps; step++ {
				r := w.next()
				if r.is(command.Write) && step%4 == 0 {
					checkUndo(t, w, primary, r)
				}
				r.send(primary)
				if follower.CatchUp() > 0 && r.Spec != nil {
					wrote[r.Spec.ID()] = true
				}
				if step%100 == 0 {
					if difference := commandtest.Difference(dumpAll(followerConn, true), dumpAll(primary, true)); difference != "" {
						t.Fatalf("step %d: the replay differs %s%s", step, w.history(), difference)
					}
					time.Sleep(time.Millisecond)
				}
			}
		})
	})
	if strings.Contains(flag.Lookup("test.run").Value.String(), "/") || t.Failed() {
		return
	}
	for s := range table.All() {
		if s.Is(command.Write) && !wrote[s.ID()] && !slices.Contains(testedApart, s.Family().Name) {
			t.Errorf("no workload has %s change anything", s.Name)
		}
	}
}

// testedApart are the families whose writes need definitions or payloads, and have tests of their own.
var testedApart = []string{"scripting", "processor", "keyset", "search", "timer", "migration", "transactions"}

func checkUndo(t *testing.T, w *workload, c *commandtest.Conn, r request) {
	dump := func() (lines []string) {
		if len(r.Spec.Keys) == 0 || strings.Contains(r.Spec.Syntax, "db") {
			return dumpAll(c, true)
		}
		for _, key := range r.keys() {
			lines = append(lines, c.DumpKey(key, true))
		}
		return lines
	}
	before := dump()
	c.Do(append([]string{"UNDONE"}, r.words...)...)
	if difference := commandtest.Difference(dump(), before); difference != "" {
		t.Fatalf("undoing changed the data %s%s", w.history(), difference)
	}
}
