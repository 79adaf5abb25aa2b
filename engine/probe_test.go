package engine_test

import (
	"bytes"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"gridis/command"
	"gridis/command/catalog"
	"gridis/command/commandtest"
	"gridis/engine"
	"gridis/store"
)

// probed is a server with commands that hold a shard, that take long, and that panic.
type probed struct {
	*commandtest.Server
	released chan struct{}
	log      *lockedBuffer
}

func withProbes(t *testing.T, test func(*testing.T, probed)) {
	commandtest.WithFakeClock(t, func(t *testing.T) {
		s := probed{released: make(chan struct{}), log: new(lockedBuffer)}
		defer slog.SetDefault(slog.Default())
		slog.SetDefault(slog.New(slog.NewTextHandler(s.log, nil)))
		key := command.Key(command.Inspects)
		probes := command.Family{Name: "probe", Commands: []command.Spec{
			{Name: "HOLD", Syntax: "key", Flags: command.ReadOnly, Keys: key, Run: func(c *command.Call) error {
				<-s.released
				c.Tx.Work(1 << 20) // which reads the clock
				c.Reply.OK()
				return nil
			}},
			{Name: "NAP", Syntax: "key", Flags: command.ReadOnly, Keys: key, Run: func(c *command.Call) error {
				c.Detach()
				time.Sleep(300 * time.Millisecond)
				c.Reply.OK()
				return nil
			}},
			{Name: "PANIC", Syntax: "key", Flags: command.ReadOnly, Keys: key, Run: func(c *command.Call) error {
				c.Reply.Array(2)
				panic("a probe")
			}},
			{Name: "SETPANIC", Syntax: "key", Flags: command.Write, Keys: key, Run: func(c *command.Call) error {
				e := c.Tx.Find(c.Args[0])
				e.Put([]byte("half done"), 0)
				panic("a probe")
			}},
		}}
		s.Server = commandtest.StartWith(t, engine.Options{Table: command.NewTable(append(catalog.Families(), probes)...)})
		defer close(s.released)
		test(t, s)
	})
}

// hold sends a line that ends in a HOLD, and returns what lets it go on.
func (s probed) hold(t *testing.T, line string) (release func()) {
	c := s.Connect()
	c.Send(commandtest.Split(t, line)...)
	synctest.Wait()
	return func() {
		s.released <- struct{}{}
		c.Receive()
	}
}

// apart makes keys that are each in a shard of their own.
func apart(count int) (keys []string) {
	var used store.Shards
	for i := 0; len(keys) < count; i++ {
		key := fmt.Sprint("k", i)
		if shard := store.ShardOf([]byte(key)); !used.Covers(shard) {
			keys, used = append(keys, key), used|shard
		}
	}
	return keys
}

func expectInfo(t *testing.T, c *commandtest.Conn, wants ...string) {
	t.Helper()
	info := string(c.Do("INFO", "everything").Text)
	for _, want := range wants {
		if !strings.Contains(info, "\n"+want) {
			t.Errorf("no %s in:\n%s", want, info)
		}
	}
}

type lockedBuffer struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (b *lockedBuffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.Write(p)
}

func (b *lockedBuffer) count(part string) int {
	b.mu.Lock()
	defer b.mu.Unlock()
	return strings.Count(b.text.String(), part)
}
