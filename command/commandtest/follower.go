package commandtest

import (
	"bytes"
	"sync"
	"testing"

	"gridis/command"
	"gridis/engine"
	"gridis/store"
	"gridis/store/replay"
)

// Follower is a server that replays another's changes when it is asked to.
type Follower struct {
	*Server
	log memoryLog
}

// StartWithFollower starts a server that has a table's commands, and its follower. Only the default tenant is followed.
func StartWithFollower(t testing.TB, table *command.Table, flags ...string) (*Server, *Follower) {
	t.Helper()
	f := &Follower{Server: Start(t, flags...)}
	return StartWith(t, engine.Options{Table: table, Log: &f.log}, flags...), f
}

// CatchUp replays the changes since it was last called, and counts them.
func (f *Follower) CatchUp() int {
	f.t.Helper()
	tenant, changes := f.Engine.Tenants.Default(), f.log.take()
	tx := tenant.NewTx(replay.Pacer{})
	err := tx.Run(store.AllShards, func() {
		for _, c := range changes {
			if c.Op != store.OpDefine {
				replay.Apply(tx.Tx, &c)
			} else if sort, _ := tenant.Store.Sort(string(c.Field)); sort.Restore(tx.Tx, string(c.Key), c.Value) != nil {
				f.t.Errorf("cannot restore %s", c.Key)
			}
		}
	})
	if err != nil {
		f.t.Fatal(err)
	}
	return len(changes)
}

// memoryLog is a store.Log that keeps changes until they are taken.
type memoryLog struct {
	mu      sync.Mutex
	changes []store.Change
}

func (*memoryLog) Recording() bool { return true }

func (l *memoryLog) Append(_ *store.Tx, changes []store.Change) *store.Commit {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, c := range changes {
		c.Key, c.Field, c.Value = bytes.Clone(c.Key), bytes.Clone(c.Field), bytes.Clone(c.Value)
		l.changes = append(l.changes, c)
	}
	return nil
}

func (l *memoryLog) take() (changes []store.Change) {
	l.mu.Lock()
	defer l.mu.Unlock()
	changes, l.changes = l.changes, nil
	return changes
}
