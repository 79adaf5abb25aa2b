package persist_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"gridis/command"
	"gridis/command/commandtest"
	"gridis/engine"
	"gridis/persist/batch"
	"gridis/persist/disk/disktest"
	"gridis/persist/snapshot"
	"gridis/store"
	"gridis/store/replay"
)

// follower is a store.Log that only passes changes on.
type follower struct {
	mu     sync.Mutex
	follow func(*store.Tx, []store.Change)
}

func (*follower) Recording() bool { return true }

func (f *follower) Append(tx *store.Tx, changes []store.Change) *store.Commit {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.follow != nil {
		f.follow(tx, changes)
	}
	return nil
}

func (f *follower) set(follow func(*store.Tx, []store.Change)) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.follow = follow
}

// scribbler sends random writes of one family, mixed with those that move and copy keys.
type scribbler struct {
	*commandtest.Generator
	log          follower
	server       *commandtest.Server
	conn         *commandtest.Conn
	vocabularies []*commandtest.Vocabulary
}

// enlarge makes the keys of a family's type, or if it has none one of every type, take several steps each to copy.
const enlarge = `local kinds = {
		string = function(key, i) redis.call('APPEND', key, string.rep(i % 10, 150)) end,
		list = function(key, i) redis.call('RPUSH', key, i) end,
		set = function(key, i) redis.call('SADD', key, i) end,
		zset = function(key, i) redis.call('ZADD', key, i % 20, i) end,
		hash = function(key, i) redis.call('HSET', key, i, i) end,
		stream = function(key, i)
			if i == 1 then redis.call('XGROUP', 'CREATE', key, 'g1', 0, 'MKSTREAM') end
			redis.call('XADD', key, '1-' .. i, 'f', i)
			if i % 2 == 0 then redis.call('XREADGROUP', 'GROUP', 'g1', 'c1', 'COUNT', 1, 'STREAMS', key, '>') end
		end,
	}
	for kind, add in pairs(kinds) do
		for n = 1, kind == ARGV[1] and 3 or kinds[ARGV[1]] and 0 or 1 do
			redis.call('DEL', kind .. n)
			for i = 1, 1300 do add(kind .. n, i) end
		end
	end`

func eachFamily(t *testing.T, test func(*testing.T, *scribbler)) {
	words := func(base *commandtest.Vocabulary, family string) *commandtest.Vocabulary {
		text, err := os.ReadFile(filepath.Join("../command/catalog/testdata", family, "words"))
		if err != nil {
			t.Fatal(err)
		}
		return commandtest.ParseVocabulary(t, table, base, string(text))
	}
	base := words(nil, "")
	for _, family := range strings.Fields("key string list set zset hash stream") {
		t.Run(family, func(t *testing.T) {
			own := words(base, family)
			s := &scribbler{Generator: commandtest.NewGenerator(t, *seed), vocabularies: []*commandtest.Vocabulary{own, own, own, words(base, "key")}}
			s.server = commandtest.StartWith(t, engine.Options{Table: table, Log: &s.log})
			s.conn = connect(s.server)
			for range 3 * *rounds {
				run(t, s.conn, "EVAL "+strconv.Quote(enlarge)+" 0 "+family)
				test(t, s)
			}
		})
	}
}

func (s *scribbler) write() {
	for {
		words := s.Command(s.vocabularies[s.IntN(len(s.vocabularies))])
		if spec := table.Lookup(words[0]); !spec.Is(command.ReadOnly) {
			s.conn.Do("MULTI") // where nothing blocks
			s.conn.Do(words...)
			s.conn.Do("EXEC")
			return
		}
	}
}

func (s *scribbler) expectCopy(t *testing.T, copied []byte) {
	t.Helper()
	twin := commandtest.StartWith(t, engine.Options{Table: table})
	applier := batch.Applier{Stores: twin.Engine.Tenants.Stores(), ShardFilter: batch.AllShards}
	if err := applier.Apply(copied); err != nil {
		t.Fatal(err)
	}
	c := connect(twin)
	for _, db := range []string{"1", "0"} {
		c.Do("SELECT", db)
		s.conn.Do("SELECT", db)
		expectSame(t, c.Dump(true), s.conn.Dump(true))
	}
}

func TestACopyMadeBetweenWritesEqualsTheStore(t *testing.T) {
	eachFamily(t, func(t *testing.T, s *scribbler) {
		source := s.server.Engine.Tenants.Default().Store
		cp, tx, undone := replay.NewCopy(source), source.NewTx(replay.Pacer{}), store.AllShards
		var out batch.Writer
		out.Begin(0)
		s.log.set(func(tx *store.Tx, changes []store.Change) {
			for i := range changes {
				if changes[i].Op.Stored() {
					undone |= cp.Follow(tx.Locked(), &changes[i], out.Add)
				}
			}
		})
		for undone != 0 {
			shard := undone.First()
			_ = tx.Lock(1<<shard, nil)
			done := cp.Step(tx, shard, out.Add)
			tx.Unlock()
			if done {
				undone &^= 1 << shard
			}
			// Most writes come while a key is half copied, or few large ones would last until their turn.
			for n := s.IntN(12); n > 0 && (!done || n == 1); n-- {
				s.write()
			}
		}
		s.log.set(nil)
		out.End()
		s.expectCopy(t, out.Bytes)
	})
}

func TestAWalkUnderConcurrentWritesEqualsTheStore(t *testing.T) {
	followed := 0
	eachFamily(t, func(t *testing.T, s *scribbler) {
		s.conn.Do("EVAL", fmt.Sprintf("for i = 1, 200 do redis.call('SET', 'ballast' .. i, %d) end", followed), "0")
		walk := snapshot.NewWalk(s.server.Engine.Tenants.Stores().All(), batch.AllShards, true)
		s.log.set(func(tx *store.Tx, changes []store.Change) {
			followed++
			walk.Follow(tx.Store(), tx.Locked(), changes)
		})
		var writing sync.Mutex // held for good from the cut on
		var copied []byte
		walked := make(chan error)
		go func() {
			walked <- walk.Run(t.Context(), func(b []byte) error { copied = append(copied, b...); return nil }, func(whole func() bool) bool {
				writing.Lock()
				if whole() {
					return true
				}
				writing.Unlock()
				return false
			})
		}()
		for writing.TryLock() {
			s.write()
			writing.Unlock()
		}
		if err := <-walked; err != nil {
			t.Fatal(err)
		}
		s.log.set(nil)
		s.expectCopy(t, copied)
	})
	if followed == 0 {
		t.Error("nothing was written during a walk")
	}
}

func TestWritersWaitForASnapshotThatTheDiskHoldsUp(t *testing.T) {
	const keys, valueBytes = 64, 128 << 10
	dir, value := disktest.New(nil), strings.Repeat("v", valueBytes)
	c := start(t, dir).Connect()
	for i := range keys {
		c.Do("SET", strconv.Itoa(i), value)
	}
	stalled := make(chan struct{})
	resume := sync.OnceFunc(func() { close(stalled) })
	defer resume()
	dir.Before(func(op disktest.Op, name string) error {
		if op == disktest.Write && strings.HasPrefix(name, "snapshot") {
			<-stalled
		}
		return nil
	})
	c.Do("BGSAVE")
	for i, err := 0, error(nil); err == nil; i++ {
		if i == 16*keys {
			t.Fatal("the snapshot's backlog grows without end")
		}
		c.Send("SET", strconv.Itoa(i%keys), value)
		_, err = c.ReceiveWithin(500 * time.Millisecond)
	}
	resume()
	if string(c.Receive().Text) != "OK" {
		t.Error("the write that waited has failed")
	}
}
