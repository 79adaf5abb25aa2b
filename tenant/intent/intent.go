// Package intent keeps what two-phase commit stores: the changes that a partition has prepared, and the decisions to commit.
//
// Both are definitions that belong to a shard, as timers are. So they are logged, replicated, put in snapshots and moved
// as everything else in that shard is. Package txn has the protocol.
package intent

import (
	"crypto/rand"
	"strings"

	"gridis/store"
	"gridis/store/codec"
	"gridis/tenant/fence"
)

// ID names a transaction.
type ID string

// NewID returns one that no other transaction has.
func NewID() ID {
	var id [12]byte
	rand.Read(id[:])
	return ID(id[:])
}

// Name is that of a transaction's intent, or of its decision, in a shard.
type Name struct {
	ID    ID
	Shard int
}

func (n Name) record() string { return store.Tag(n.Shard) + string(n.ID) }

func parseName(record string) Name {
	shard := store.ShardOf([]byte(record)).First()
	return Name{ID(strings.TrimPrefix(record, store.Tag(shard))), shard}
}

// Intent is the changes that a transaction will make to one partition, if it commits.
type Intent struct {
	Name
	// Decider is the shard that has the decision, if there is one.
	Decider int
	// Shards is those of the changes, and of the Name.
	Shards  store.Shards
	Changes []store.Change
}

// Footprint is what the changes concern. A timer's record counts as a key of its shard.
func (in *Intent) Footprint() (f fence.Footprint) {
	f.AddShards(in.Shards)
	for i := range in.Changes {
		switch c := &in.Changes[i]; {
		case c.Op.OnDatabase():
			f.Whole = in.Shards
		case c.Op == store.OpMoveIn, c.Op == store.OpCopyIn:
			f.AddKey(c.Field)
			f.AddKey(c.Key)
		case i == 0 || string(c.Key) != string(in.Changes[i-1].Key) || !in.Changes[i-1].Op.OnEntry():
			f.AddKey(c.Key)
		}
	}
	return f
}

// Encode makes a copy that outlasts the changes' transaction.
func (in *Intent) Encode() []byte {
	return AppendChanges(codec.Record(nil).Int(int64(in.Decider)).Int(int64(in.Shards)), in.Changes)
}

// Decode reads what Encode wrote, under the name of its record. The changes point into value.
func Decode(record string, value []byte) (*Intent, error) {
	r := codec.Read(value)
	in := &Intent{Name: parseName(record), Decider: int(r.Int()), Shards: store.Shards(r.Int())}
	in.Changes = readChanges(&r)
	if in.Decider < 0 || in.Decider >= store.ShardCount {
		return nil, codec.ErrCorrupt
	}
	return in, r.Err()
}

// AppendChanges adds changes to the end of a record. Unlike a batch, it keeps their events, and the changes that are not stored.
func AppendChanges(r codec.Record, changes []store.Change) codec.Record {
	for i := range changes {
		r = AppendChange(r, &changes[i], i > 0 && string(changes[i].Key) == string(changes[i-1].Key))
	}
	return r
}

// AppendChange adds one more. With sameKey, its key is that of the last.
func AppendChange(r codec.Record, c *store.Change, sameKey bool) codec.Record {
	r = r.Int(int64(c.Op)).Int(int64(c.Kind)).Int(int64(c.Was)).Bool(c.Incidental).Int(int64(c.Step)).Text(c.Event).Int(int64(c.DB))
	r = r.Bool(sameKey)
	if !sameKey {
		r = r.Bytes(c.Key)
	}
	return r.Bytes(c.Field).Bytes(c.Value).Int(c.N)
}

// DecodeChanges reads a record that has only changes, and that no disk has had the chance to damage.
func DecodeChanges(record []byte) []store.Change { return readChanges(new(codec.Read(record))) }

func readChanges(r *codec.Reader) (changes []store.Change) {
	var key []byte
	for len(r.Rest()) > 0 {
		c := store.Change{
			Op: store.Op(r.Int()), Kind: store.Kind(r.Int()), Was: store.Kind(r.Int()), Incidental: r.Bool(),
			Step: uint32(r.Int()), Event: r.Text(), DB: int(r.Int()),
		}
		if !r.Bool() {
			key = r.Bytes()
		}
		c.Key, c.Field, c.Value, c.N = key, r.Bytes(), r.Bytes(), r.Int()
		changes = append(changes, c)
	}
	return changes
}
