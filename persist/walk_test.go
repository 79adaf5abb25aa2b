package persist_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"gridis/command"
	"gridis/command/commandtest"
	"gridis/persist/batch"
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

// enlarge gives each type a key that takes several steps to copy.
const enlarge = `redis.call('DEL', 'string1', 'list1', 'set1', 'zset1', 'hash1', 'stream1')
	redis.call('SETRANGE', 'string1', 200000, 'x')
	for i = 1, 1300 do
		redis.call('RPUSH', 'list1', i) redis.call('SADD', 'set1', i) redis.call('ZADD', 'zset1', i % 20, i)
		redis.call('HSET', 'hash1', i, i) redis.call('XADD', 'stream1', '1-' .. i, 'f', i)
	end
	redis.call('XGROUP', 'CREATE', 'stream1', 'g1', 0)
	redis.call('XREADGROUP', 'GROUP', 'g1', 'c1', 'COUNT', 700, 'STREAMS', 'stream1', '>')`

func eachFamily(t *testing.T, test func(*testing.T, *scribbler)) {
	words := func(base *commandtest.Vocabulary, family string) *commandtest.Vocabulary {
		text, err := os.ReadFile(filepath.Join("../command/catalog/testdata", family, "words"))
		if err != nil {
			t.Fatal(err)
		}
		return commandtest.ParseVocabulary(t, table, base, string(text))
	}
	base := words(nil, "")
	for _, family := range strings.Fields("key string bitmap list set zset hash stream") {
		t.Run(family, func(t *testing.T) {
			own := words(base, family)
			s := &scribbler{Generator: commandtest.NewGenerator(t, *seed), vocabularies: []*commandtest.Vocabulary{own, own, own, words(base, "key")}}
			s.server = commandtest.StartWith(t, command.EngineOptions{Table: table, Log: &s.log})
			s.conn = connect(s.server)
			for range 2 * *rounds {
				s.conn.Do("EVAL", enlarge, "0")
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
	twin := commandtest.StartWith(t, command.EngineOptions{Table: table})
	applier := batch.Applier{Stores: twin.Engine.Tenants.Stores(), Part: batch.Whole}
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

// The seed alone decides which writes fall between which steps.
func TestACopyMadeBetweenWritesEqualsTheStore(t *testing.T) {
	eachFamily(t, func(t *testing.T, s *scribbler) {
		source := s.server.Engine.Tenants.Default().Store
		cp, tx, undone := replay.NewCopy(source), source.NewTx(replay.Host{}), store.AllShards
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
			if tx.Unlock(); done {
				undone &^= 1 << shard
			}
			for range s.IntN(map[bool]int{true: 2, false: 16}[done]) {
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
		walk := snapshot.NewWalk(s.server.Engine.Tenants.Stores().All(), batch.Whole, true)
		s.log.set(func(tx *store.Tx, changes []store.Change) {
			followed++
			walk.Follow(tx.Store(), tx.Locked(), changes)
		})
		var writing sync.Mutex // held for good from the cut on
		var copied []byte
		walked := make(chan error)
		go func() {
			walked <- walk.Run(t.Context(), func(b []byte) error { copied = append(copied, b...); return nil }, func(whole func() bool) bool {
				if writing.Lock(); whole() {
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
