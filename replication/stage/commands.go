package stage

import (
	"fmt"
	"slices"

	"gridis/command"
	"gridis/command/wire"
	"gridis/persist/batch"
	"gridis/pubsub/journal"
	"gridis/replication/agent"
	"gridis/resp"
	"gridis/scheduler"
	"gridis/store"
	"gridis/store/replay"
	"gridis/tenant"
)

const (
	beginName   = "REPLICATION.STAGE"
	keepName    = "REPLICATION.KEEP"
	discardName = "REPLICATION.DISCARD"
	loadName    = "REPLICATION.LOAD"
	swapName    = "REPLICATION.SWAP"

	writes = agent.Flags | command.Write
)

// Commands are a stage's steps. Those on the whole tenant do their work in the shards that are locked, as FLUSHALL does.
var Commands = []command.Spec{
	{Name: beginName, Syntax: "token", Run: begin, Flags: writes, Scope: command.ScopeTenant, Merge: command.Agree},
	{Name: keepName, Syntax: "token", Run: keep, Flags: writes, Scope: command.ScopeTenant, Merge: command.Agree},
	{Name: discardName, Syntax: "token", Run: discard, Flags: writes, Scope: command.ScopeTenant, Merge: command.Agree},
	{Name: loadName, Syntax: "mark token batch", Run: load, Flags: writes | command.DenyOOM, Keys: command.Key(command.Changes)},
	{Name: swapName, Syntax: "swap", Run: swap, Flags: writes, Scope: command.ScopeTenant, Merge: command.Agree},
}

// ErrOccupied refuses a Swap that may not overwrite.
const ErrOccupied resp.Error = "ERR the tenant has data already"

const (
	errSuperseded  resp.Error = "ERR another restore or full sync has begun in the tenant, or this one was silent for too long"
	errConstrained resp.Error = "ERR the tenant has constraints, which the keys might break: drop them, and add them again afterwards"
	errFollowing   resp.Error = "READONLY the tenant follows another server"
	// ErrRevoked refuses a step of following that comes after the tenant has been told otherwise.
	ErrRevoked resp.Error = "READONLY the tenant no longer follows that server"
)

func isOwner(c *command.Call, token []byte) bool {
	for shard := range c.Tx.Locked().All() {
		if string(c.Tenant.Marks.Get(markOf(shard)).Value) != string(token) {
			return false
		}
	}
	return true
}

func putMarks(c *command.Call, token []byte) {
	for shard := range c.Tx.Locked().All() {
		c.Tenant.Marks.Put(c.Tx, markOf(shard), token)
	}
}

func flushStaged(tx *store.Tx) {
	var staged []int
	for slice := range tx.DBSlices() {
		if store.IsStaged(slice.DB) && !slices.Contains(staged, slice.DB) {
			staged = append(staged, slice.DB)
		}
	}
	for _, db := range staged {
		tx.Flush(db)
	}
}

func begin(c *command.Call) error {
	flushStaged(c.Tx)
	putMarks(c, c.Args[0])
	c.Reply.OK()
	return nil
}

func keep(c *command.Call) error {
	if isOwner(c, c.Args[0]) {
		putMarks(c, c.Args[0])
	}
	c.Reply.OK()
	return nil
}

func discard(c *command.Call) error {
	if isOwner(c, c.Args[0]) {
		flushStaged(c.Tx)
		putMarks(c, nil)
	}
	c.Reply.OK()
	return nil
}

func load(c *command.Call) error {
	if !isOwner(c, c.Args[1]) {
		return errSuperseded
	}
	// It must not evict: the keys that would go are those that a failure is to leave as they were.
	const changeBytes = 32
	needed := 2 * int64(len(c.Args[2]))
	err := batch.Each(c.Args[2], func(change *store.Change) error {
		needed += changeBytes
		if change.Op == store.OpPatch && len(change.Value) == 0 {
			needed += change.N
		}
		return nil
	})
	if err == nil && needed > c.Tenant.RoomIn(c.Tx.Locked()) {
		err = tenant.ErrOutOfMemory
	}
	c.Reply.OK()
	if err != nil {
		return err
	}
	return batch.Each(c.Args[2], func(change *store.Change) error {
		db := change.DB
		change.DB = store.Staged(db)
		if change.Op != beginsKey {
			replay.Apply(c.Tx, change)
		} else if c.Tx.Holds(change.DB, change.Key) {
			return fmt.Errorf("key %.200q of database %d comes twice", change.Key, db)
		}
		return nil
	})
}

func swap(c *command.Call) error {
	s, err := wire.Format[Swap](swapFormat).Decode(c.Args[0])
	if err == nil {
		err = s.check(c)
	}
	c.Reply.OK()
	if err != nil || s.token == "" {
		return err
	}
	defer c.Instance.Tenants.RefreshRole(c.Tenant) // a timer that is restored stops its shard's others until then
	return c.Tx.Try(func() error {
		for db := range c.Instance.Settings().Databases {
			c.Tx.Swap(db, store.Staged(db))
		}
		flushStaged(c.Tx)
		putMarks(c, nil)
		return s.define(c)
	})
}

func (s *Swap) check(c *command.Call) error {
	switch source := c.Tenant.Upstream.Source(); {
	case s.Order == "" && source != nil:
		return errFollowing
	case s.Order != "" && (source == nil || source.Order != s.Order):
		return ErrRevoked
	case s.token != "" && !isOwner(c, []byte(s.token)):
		return errSuperseded
	case !s.IsBackup && c.Tenant.Keysets.HasConstraints():
		return errConstrained
	case s.Overwrites:
		return nil
	case s.IsBackup && len(timerRecords(c)) > 0:
		return ErrOccupied
	}
	for slice := range c.Tx.DBSlices() {
		if slice.Len() > 0 && !store.IsStaged(slice.DB) {
			return ErrOccupied
		}
	}
	return nil
}

func timerRecords(c *command.Call) (names []string) {
	for name := range c.Tenant.Timers.Frozen(c.Tx.Locked()) {
		if c.Tx.Locked().Covers(store.ShardOf([]byte(name))) {
			names = append(names, name)
		}
	}
	return names
}

func (s *Swap) define(c *command.Call) error {
	if s.IsBackup {
		for _, name := range timerRecords(c) {
			if err := Define(c.Tx, scheduler.Sort, name, nil); err != nil {
				return err
			}
		}
		c.Tenant.Replies.Clear(c.Tx) // they would vouch for work that the keys no longer show
	}
	return batch.Each(s.Definitions, func(d *store.Change) error {
		if !c.Tx.Locked().Covers(store.ShardOf(d.Key)) {
			return nil
		}
		return Define(c.Tx, string(d.Field), string(d.Key), d.Value)
	})
}

// Define makes a definition from its stored form, or with no value removes it.
func Define(tx *store.Tx, sortName, name string, value []byte) error {
	sort, err := tx.Store().Sort(sortName)
	// Journals read their own from the transaction, once it has committed.
	if err == nil && sortName != journal.Sort && sortName != journal.HeaderSort {
		err = sort.Definitions.Restore(tx, name, value)
	}
	if err == nil {
		tx.Define(sortName, name, value)
	}
	return err
}

func swapFormat(c *wire.Coder, s *Swap) {
	wire.Text(c, &s.Order)
	wire.Bool(c, &s.Overwrites)
	wire.Bool(c, &s.IsBackup)
	wire.Bytes(c, &s.Definitions)
	wire.Text(c, &s.token)
}
