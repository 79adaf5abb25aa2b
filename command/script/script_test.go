package script_test

import (
	"bytes"
	"crypto/sha1"
	"fmt"
	"regexp"
	"strings"
	"testing"

	"gridis/command/commandtest"
	"gridis/engine"
	"gridis/store"
	"gridis/store/replay"
)

func digest(source string) string { return fmt.Sprintf("%x", sha1.Sum([]byte(source))) }

func TestOnlyScriptsThatWereNotLoadedAreEvicted(t *testing.T) {
	c := commandtest.Start(t).Connect()
	c.Do("EVAL", "return 'loaded'", "0")
	c.Do("SCRIPT", "LOAD", "return 'loaded'")
	for i := range 501 {
		c.Do("EVAL", fmt.Sprint("return ", i), "0")
		c.Expect("EVALSHA "+digest("return 0")+" 0", "0")
	}
	c.Expect(fmt.Sprintf("SCRIPT EXISTS %s %s %s", digest("return 'loaded'"), digest("return 1"), digest("return 2")), "[1, 0, 1]")
	c.Expect("INFO stats", `"…evicted_scripts:1\r…"`)
}

func TestCodeCountsAsMemory(t *testing.T) {
	c := commandtest.Start(t).Connect()
	used := func() (bytes int) {
		_, _ = fmt.Sscanf(string(regexp.MustCompile(`used_memory:\d+`).Find(c.Do("INFO", "memory").Text)), "used_memory:%d", &bytes)
		return bytes
	}
	padding, empty := "\n--"+strings.Repeat("x", 100_000), used()
	for undo, add := range map[string][]string{
		"SCRIPT FLUSH":       {"EVAL", padding, "0"},
		"SCRIPT FLUSH SYNC":  {"SCRIPT", "LOAD", padding},
		"FUNCTION FLUSH":     {"FUNCTION", "LOAD", "#!lua name=lib\nredis.register_function('f', function() end)" + padding},
		"PROCESSOR.DELETE p": {"PROCESSOR.DEPLOY", "p", padding},
	} {
		c.Do(add...)
		if used() < empty+len(padding) {
			t.Errorf("%s holds only %d bytes", add[0], used()-empty)
		}
		c.Expect(undo, "+OK")
		if used() != empty {
			t.Errorf("%s leaves %d bytes", undo, used()-empty)
		}
	}
}

func TestABusyScriptHoldsUpOnlyItsTenant(t *testing.T) {
	server := commandtest.Start(t, "--busy-reply-threshold", "1", "--requirepass", "secret")
	operator, runner, waiter := server.Connect(), server.Connect(), server.Connect()
	operator.Expect("AUTH secret", "+OK")
	operator.Expect("TENANT.CREATE acme PASSWORD pw", "+OK")
	runner.Expect("AUTH acme pw", "+OK")
	waiter.Expect("AUTH acme pw", "+OK")
	id := string(runner.Do("CLIENT", "ID").Text)

	runner.Send("EVAL", "redis.call('SET', 'k', 1) while true do end", "0")
	for waiter.Do("EXISTS", "k").Type != '-' { // until the script has started
	}
	waiter.Expect("SCRIPT KILL", "-UNKILLABLE …")
	operator.Expect("SCRIPT KILL", "-NOTBUSY …")
	operator.Expect(`EVAL "return redis.call('EXISTS', 'k')" 0`, "0")

	// This is what a server that is stopping does to its clients.
	for _, client := range server.Sessions.All() {
		if fmt.Sprint(client.ID) == id {
			client.Kill()
		}
	}
	for waiter.Do("EXISTS", "k").Type == '-' { // until it has stopped
	}
	waiter.Expect("EXISTS k", "0")
}

// definitionLog keeps the changes of definitions.
type definitionLog struct{ changes []store.Change }

func (*definitionLog) Recording() bool { return true }

func (l *definitionLog) Append(_ *store.Tx, changes []store.Change) *store.Commit {
	for _, c := range changes {
		if c.Op == store.OpDefine {
			l.changes = append(l.changes, store.Change{Field: bytes.Clone(c.Field), Key: bytes.Clone(c.Key), Value: bytes.Clone(c.Value)})
		}
	}
	return nil
}

func TestCodeIsRebuiltFromTheLogAndFromASnapshot(t *testing.T) {
	log := new(definitionLog)
	primary := commandtest.StartWith(t, engine.Options{Log: log})
	c := primary.Connect()
	for line := range strings.Lines(`SCRIPT LOAD "return 'flushed'"
		SCRIPT FLUSH
		SCRIPT LOAD "return 'kept'"
		SCRIPT LOAD ""
		FUNCTION LOAD "#!lua name=gone\nredis.register_function('f', function() end)"
		FUNCTION DELETE gone
		FUNCTION LOAD "#!lua name=lib\nredis.register_function('g', function() end)"
		FUNCTION LOAD REPLACE "#!lua name=lib\nredis.register_function{function_name='F', description='', flags={'no-writes'}, callback=function() return '\xff' end}"
		PROCESSOR.DEPLOY p "return 1"
		PROCESSOR.DEPLOY p "return 2"
		PROCESSOR.DEPLOY p "return 3" STAGE
		PROCESSOR.DELETE p 3
		PROCESSOR.USE p 1
		PROCESSOR.DEPLOY gone "return 1"
		PROCESSOR.DELETE gone`) {
		c.Do(commandtest.Split(t, line)...)
	}
	var snapshot []store.Change
	for sort, definitions := range primary.Engine.Tenants.Default().Lua.Definitions() {
		for name, value := range definitions.Stored() {
			snapshot = append(snapshot, store.Change{Field: []byte(sort), Key: []byte(name), Value: value})
		}
	}
	for _, changes := range [][]store.Change{log.changes, snapshot} {
		follower := commandtest.Start(t)
		tenant := follower.Engine.Tenants.Default()
		tx := tenant.NewTx(replay.Pacer{})
		_ = tx.Run(store.AllShards, func() {
			for _, change := range changes {
				if err := tenant.Lua.Definitions()[string(change.Field)].Restore(tx.Tx, string(change.Key), change.Value); err != nil {
					t.Error(err)
				}
			}
		})
		restored := follower.Connect()
		for _, line := range []string{"FUNCTION LIST WITHCODE", "FUNCTION STATS", "PROCESSOR.LIST", "PROCESSOR.GET p 2"} {
			restored.Expect(line, commandtest.Render(c.Do(commandtest.Split(t, line)...)))
		}
		restored.Expect(fmt.Sprintf("SCRIPT EXISTS %s %s", digest("return 'flushed'"), digest("")), "[0, 1]")
		restored.Expect("EVALSHA "+digest("return 'kept'")+" 0", `"kept"`)
		restored.Expect("FCALL_RO f 0", `"\xff"`)
		restored.Expect("INVOKE p k", "1")
		restored.Expect(`PROCESSOR.DEPLOY p "return 4"`, "4")
	}
}
