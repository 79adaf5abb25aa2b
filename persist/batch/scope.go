package batch

import (
	"encoding/binary"

	"gridis/store"
)

// A flush or a swap names no key, so its record says which shards it was made in. Without that it covers all that its log holds.

// Scope is the shards that a change to a whole database may touch.
func Scope(c *store.Change) store.Shards {
	if len(c.Field) != 4 {
		return store.AllShards
	}
	return store.Shards(binary.LittleEndian.Uint32(c.Field))
}

// Within narrows a change to a whole database to some shards.
func Within(c store.Change, shards store.Shards) store.Change {
	if shards &= Scope(&c); shards != store.AllShards {
		c.Field = binary.LittleEndian.AppendUint32(nil, uint32(shards))
	}
	return c
}
