// Package primary gives out a tenant's data: as an RDB file of one moment, and as the stream of writes that a Redis replica reads.
//
// It runs on the member that the reader is connected to, and pulls from the members that lead the shards.
package primary

import (
	"maps"
	"slices"

	"gridis/command"
	"gridis/command/wire"
	"gridis/persist/rdb"
	"gridis/replication"
	"gridis/replication/agent"
	"gridis/store"
	"gridis/tenant/backlog"
	"gridis/tenant/export"
)

// Order says what to copy.
type Order struct {
	export.Options
	// Shards must not be none. With NoKeys, they only say who is asked for the libraries.
	Shards              store.Shards
	NoKeys, NoLibraries bool
	// Replica, if not nil, is attached to the backlog at the moment of the copy.
	Replica *backlog.Replica

	id string
}

// Copy is a tenant at one moment. Its methods must be called in the order in which they stand here, and End always.
type Copy struct {
	// Keys is how many it has, and Length that of its file once a Measured copy has been surveyed.
	Keys, Length int

	agent  *agent.Agent
	order  Order
	head   rdb.Head
	shares []share
}

// A share is one member's part of a copy.
type share struct {
	shards    store.Shards
	sizes     []store.Size
	libraries []string
	// For a replica:
	backlogID string
	offset    int64

	steps int // so far
}

// Begin fixes the moment, in one transaction of all the shards.
func Begin(a *agent.Agent, order Order) (*Copy, error) {
	order.id = backlog.NewID()
	cp := &Copy{agent: a, order: order}
	err := a.Run(func(c *command.Call) error {
		return c.Atomically(func() (err error) {
			cp.shares, err = beginShare.Gather(c, order, order.Shards)
			return err
		})
	})
	if err != nil {
		cp.End()
		return nil, err
	}
	cp.head = rdb.Head{Valkey: order.Valkey, Libraries: cp.shares[0].libraries, Sizes: make([]store.Size, len(cp.shares[0].sizes))}
	for _, s := range cp.shares {
		for db, size := range s.sizes[:min(len(s.sizes), len(cp.head.Sizes))] {
			cp.head.Sizes[db].Add(size)
			cp.head.TimedHashes = cp.head.TimedHashes || size.ExpiringFields > 0
			cp.Keys += size.Keys
		}
	}
	return cp, nil
}

// Survey finds the file's length, and the oldest version that it can have. It may be left out. It can take a pass over the keys, during which it calls alive now and then.
func (cp *Copy) Survey(alive func() error) error {
	cp.head.TimedHashes = cp.head.TimedHashes && cp.order.Valkey // the sizes only say that there may be some, and Valkey 8 reads no file that says so
	err := cp.pull(export.Survey, func(chunk export.Chunk) error {
		cp.Length += chunk.Length
		cp.head.TimedHashes = cp.head.TimedHashes || chunk.TimedHashes
		return alive()
	})
	cp.Length += len(cp.head.Encode()) + rdb.EndBytes
	return err
}

// Definitions gives batches of them to write.
func (cp *Copy) Definitions(write func(batch []byte) error) error {
	return cp.pull(export.Definitions, func(chunk export.Chunk) error { return write(chunk.Bytes) })
}

// File gives the pieces of an RDB file to write, which may keep them, each with the number of keys that end in it.
func (cp *Copy) File(write func(piece []byte, keys int) error) error {
	var sum rdb.Checksum
	add := func(piece []byte, keys int) error {
		sum.Add(piece)
		return write(piece, keys)
	}
	if err := add(cp.head.Encode(), 0); err != nil {
		return err
	}
	if err := cp.pull(export.Keys, func(chunk export.Chunk) error { return add(chunk.Bytes, chunk.Keys) }); err != nil {
		return err
	}
	return write(sum.End(), 0)
}

// End frees what the members hold. One that cannot be reached soon does that by itself.
func (cp *Copy) End() { _, _ = agent.Gather(cp.agent, endShare, cp.order.id, cp.order.Shards) }

// pull takes from the members in turn, since each holds on to what is overwritten until it is asked.
func (cp *Copy) pull(phase export.Phase, take func(export.Chunk) error) error {
	if cp.order.NoKeys {
		return nil
	}
	var turns []*share
	for i := range cp.shares {
		turns = append(turns, &cp.shares[i])
	}
	for len(turns) > 0 {
		s := turns[0]
		chunk, err := agent.Ask(cp.agent, nextChunk, step{cp.order.id, s.shards, phase, s.steps, cp.order.Replica != nil}, s.shards)
		if err == nil {
			err = take(chunk)
		}
		s.steps++
		switch {
		case err != nil:
			return err
		case chunk.Last:
			turns = turns[1:]
		case !chunk.MidKey:
			turns = append(turns[1:], s)
		}
	}
	return nil
}

var beginShare = command.NewPart("copy.begin", orderFormat, shareFormat, func(c *command.Call, order Order, shards store.Shards) (s share, err error) {
	err = c.Locked(shards, func() error {
		t, libraries := c.Tenant, c.Tenant.Lua.Libraries.Sources()
		if order.Replica != nil {
			b, err := openBacklog(c, shards)
			if err != nil {
				return err
			}
			s.backlogID = b.ID
			s.offset, libraries = b.Attach(order.id, *order.Replica)
		}
		if !order.NoLibraries {
			for _, name := range slices.Sorted(maps.Keys(libraries)) {
				s.libraries = append(s.libraries, libraries[name])
			}
		}
		mayHaveTimedHashes := false
		if !order.NoKeys {
			s.shards = shards
			for db := range c.Instance.Settings().Databases {
				s.sizes = append(s.sizes, c.Tx.Size(db))
				mayHaveTimedHashes = mayHaveTimedHashes || s.sizes[db].ExpiringFields > 0
			}
			t.Exports.Begin(c.Tx, order.id, shards, order.Options, mayHaveTimedHashes, t.NewHolding())
		}
		return nil
	})
	return s, err
})

// A step asks for the next chunk of a share.
type step struct {
	id         string
	shards     store.Shards
	phase      export.Phase
	number     int
	forReplica bool
}

var nextChunk = command.NewPart("copy.next", stepFormat, chunkFormat, func(c *command.Call, s step, _ store.Shards) (chunk export.Chunk, err error) {
	if s.forReplica && !isAttached(c, s.id) {
		return chunk, backlog.ErrDetached
	}
	x, err := c.Tenant.Exports.Find(s.id, s.shards)
	if err == nil {
		c.Aside(func() { chunk, err = x.Next(s.phase, s.number) })
	}
	return chunk, err
})

var endShare = command.NewPart("copy.end", wire.Text[string], wire.Nothing, func(c *command.Call, id string, _ store.Shards) (struct{}, error) {
	c.Aside(func() { c.Tenant.Exports.End(id) })
	return struct{}{}, nil
})

func orderFormat(c *wire.Coder, o *Order) {
	wire.Bool(c, &o.Valkey)
	wire.Bool(c, &o.Measured)
	wire.Bool(c, &o.Definitions)
	wire.Int(c, &o.Shards)
	wire.Bool(c, &o.NoKeys)
	wire.Bool(c, &o.NoLibraries)
	wire.Pointer(replication.ReplicaFormat)(c, &o.Replica)
	wire.Text(c, &o.id)
}

func shareFormat(c *wire.Coder, s *share) {
	wire.Int(c, &s.shards)
	wire.Slice(replication.SizeFormat)(c, &s.sizes)
	wire.Slice(wire.Text[string])(c, &s.libraries)
	wire.Text(c, &s.backlogID)
	wire.Int(c, &s.offset)
	wire.Int(c, &s.steps)
}

func stepFormat(c *wire.Coder, s *step) {
	wire.Text(c, &s.id)
	wire.Int(c, &s.shards)
	wire.Int(c, &s.phase)
	wire.Int(c, &s.number)
	wire.Bool(c, &s.forReplica)
}

func chunkFormat(c *wire.Coder, chunk *export.Chunk) {
	wire.Bytes(c, &chunk.Bytes)
	wire.Int(c, &chunk.Keys)
	wire.Bool(c, &chunk.MidKey)
	wire.Bool(c, &chunk.Last)
	wire.Int(c, &chunk.Length)
	wire.Bool(c, &chunk.TimedHashes)
}
