package replay

import (
	"gridis/store"
)

// Copy makes the changes that build a copy of some shards, while they go on changing.
//
// A walk goes through each shard in hash order. What it has passed is in the
// copy, so changes to that are passed on; changes to the rest are dropped, since
// the walk will see their result. Once the walk is over, the copy is the store
// as it is at that moment. Writers save nothing and wait for nothing.
//
// Each shard's part of a Copy is guarded by that shard's lock.
type Copy struct {
	store  *store.Store
	shards [store.ShardCount]shardCopy
}

type shardCopy struct {
	passed uint64 // the hashes below this
	// unfinished is the entries behind the walk that are too large for one step, or that came from ahead of it.
	unfinished map[dbKey]*entryCopy
}

type dbKey struct {
	db  int
	key string
}

// NewCopy starts a copy. From each shard's first Step on, Follow must see all its changes.
func NewCopy(s *store.Store) *Copy { return &Copy{store: s} }

// Step copies a little more of a locked shard, and reports whether that was the last of it.
func (cp *Copy) Step(tx *store.Tx, shardIndex int, emit func(*store.Change)) (done bool) {
	const entriesPerStep = 128
	sh := &cp.shards[shardIndex]
	budget := elementsPerStep
	for k, partial := range sh.unfinished {
		e := tx.Peek(k.db, []byte(k.key))
		if !e.Exists() { // its shard has been wiped, as when a tenant is dropped, which makes no change to follow
			delete(sh.unfinished, k)
			continue
		}
		copied, whole := partial.step(e, emit)
		if whole {
			delete(sh.unfinished, k)
		}
		budget -= copied
		if budget <= 0 {
			return sh.done()
		}
	}
	if sh.passed < store.WalkEnd {
		var scratch store.Change // one for each key would keep the garbage collector busy
		sh.passed = tx.Walk(shardIndex, sh.passed, entriesPerStep, func(e *store.Entry) {
			if !copySmall(e, &scratch, emit) {
				sh.postpone(dbKey{e.DB(), string(e.Key())}, nil)
			}
		})
	}
	return sh.done()
}

func (sh *shardCopy) done() bool { return sh.passed == store.WalkEnd && len(sh.unfinished) == 0 }

// postpone counts a copy that was abandoned as a restart, so that renames cannot keep a large entry from ever being copied.
func (sh *shardCopy) postpone(k dbKey, abandoned *entryCopy) {
	if sh.unfinished == nil {
		sh.unfinished = map[dbKey]*entryCopy{}
	}
	sh.unfinished[k] = new(entryCopy)
	if abandoned != nil {
		sh.unfinished[k].restarts = abandoned.restarts + 1
	}
}

// Follow passes on what a change to the data means for the copy. Its transaction still
// holds its locks. It returns the shards for which that leaves more steps to take.
func (cp *Copy) Follow(locked store.Shards, c *store.Change, emit func(*store.Change)) (undone store.Shards) {
	switch c.Op {
	case store.OpMoveOut:
	case store.OpFlush, store.OpSwap:
		for i := range locked.All() {
			cp.shards[i].followDatabase(c)
		}
		emit(c)
	case store.OpMoveIn, store.OpCopyIn:
		return cp.followTransfer(c, emit)
	default:
		cp.followEntry(c, emit)
	}
	return 0
}

// find gives a nil shard for a key that is ahead of the walk, and a nil partial for one that the copy has in full.
func (cp *Copy) find(db int, key []byte) (sh *shardCopy, partial *entryCopy) {
	place := cp.store.Place(key)
	shardIndex, hash := place.Position()
	if sh = &cp.shards[shardIndex]; hash >= sh.passed {
		return nil, nil
	}
	return sh, sh.unfinished[dbKey{db, string(key)}]
}

func (cp *Copy) followEntry(c *store.Change, emit func(*store.Change)) {
	switch sh, partial := cp.find(c.DB, c.Key); {
	case sh == nil:
	case partial == nil:
		emit(c)
	case c.Op == store.OpPut || c.Op == store.OpDelete:
		delete(sh.unfinished, dbKey{c.DB, string(c.Key)})
		emit(c)
	default:
		partial.follow(c, emit)
	}
}

// followTransfer relies on the destination having been deleted first.
func (cp *Copy) followTransfer(c *store.Change, emit func(*store.Change)) (undone store.Shards) {
	from, partial := cp.find(int(c.N), c.Field)
	to, _ := cp.find(c.DB, c.Key)
	if from != nil && partial == nil && to != nil {
		emit(c)
		return 0
	}
	if c.Op == store.OpMoveIn {
		cp.followEntry(&store.Change{Op: store.OpDelete, DB: int(c.N), Key: c.Field}, emit)
	}
	if to != nil {
		to.postpone(dbKey{c.DB, string(c.Key)}, partial)
	}
	return store.ShardOf(c.Key)
}

func (sh *shardCopy) followDatabase(c *store.Change) {
	kept := map[dbKey]*entryCopy{}
	for k, partial := range sh.unfinished {
		switch {
		case !c.Replaces(k.db):
			kept[k] = partial
		case c.Op == store.OpSwap:
			kept[dbKey{c.DB + int(c.N) - k.db, k.key}] = partial
		}
	}
	sh.unfinished = kept
}
