package store

import (
	"math/rand/v2"

	"gridis/store/table"
)

// Cursor is a position in a database: a shard, then a position in its hash
// space. Zero both starts and ends a scan. It is below 2^53, so Lua and
// JavaScript can hold it.
type Cursor uint64

// Shard is the shard that a scan from the cursor reads. It is empty if no scan ever gave the cursor.
func (c Cursor) Shard() Shards { return 1 << min(c>>32, ShardCount) }

// CursorAt is the cursor for a position in a shard's hash space.
func CursorAt(shardIndex int, position uint32) Cursor {
	return Cursor(shardIndex)<<32 | Cursor(position)
}

// Position is where in its shard the cursor is. It is 0 once a scan has left the shard before.
func (c Cursor) Position() uint32 { return uint32(c) }

// Scan visits about count entries of the selected database, all in the
// cursor's shard, which must be locked. It returns the cursor to go on from.
// An entry that is there throughout a scan is visited exactly once. visit must
// not change the store; to change an entry, Keep its key and Find it afterwards.
func (tx *Tx) Scan(cursor Cursor, count int, visit func(*Entry)) Cursor {
	shardIndex := int(cursor >> 32)
	if !tx.locked.Covers(cursor.Shard()) {
		panic("store: a shard scanned outside its lock")
	}
	if sp := tx.store.shards[shardIndex].space(tx.db); sp != nil {
		var due [][]byte
		var e Entry
		next := sp.keys.Scan(uint32(cursor), count, func(slot table.Slot) {
			if e = tx.entryAt(shardIndex, tx.db, slot); e.record.due() < tx.now {
				due = append(due, tx.Keep(e.key))
			} else {
				visit(&e)
			}
			tx.Work(1)
		})
		for _, key := range due {
			if e = tx.Peek(tx.db, key); e.Exists() {
				visit(&e)
			}
		}
		if next != 0 {
			return cursor>>32<<32 | Cursor(next)
		}
	}
	return Cursor((shardIndex + 1) % ShardCount << 32)
}

// RandomKey returns any key of the selected database among the locked shards, each equally likely.
func (tx *Tx) RandomKey() ([]byte, bool) {
	for keys := tx.Size(tx.db).Keys; keys > 0; keys = tx.Size(tx.db).Keys {
		pick := rand.IntN(keys)
		for i := range tx.locked.All() {
			sp := tx.store.shards[i].space(tx.db)
			if sp == nil {
				continue
			}
			pick -= sp.keys.Len()
			if pick < 0 {
				key := tx.Keep(tx.entryAt(i, tx.db, sp.keys.Random()).key)
				if e := tx.Peek(tx.db, key); e.Exists() {
					return key, true
				}
				break
			}
		}
	}
	return nil, false
}
