package key

import (
	"math"

	"gridis/command"
	"gridis/command/wire"
	"gridis/internal/glob"
	"gridis/store"
)

// maxScanStep is the most keys that SCAN visits under one lock.
const maxScanStep = 1024

type scanRequest struct {
	command.Scan
	kind []byte // nil for any
}

func readScan(args [][]byte) (r scanRequest, err error) {
	if r.Scan, err = command.NewScan(args[0]); err != nil {
		return r, err
	}
	o := command.ReadOptions(args[1:])
	for o.More() {
		if o.Accept("TYPE") {
			r.kind = o.Next()
		} else {
			r.ReadOption(&o)
		}
	}
	return r, o.Err()
}

// scanProgress is how far a call of SCAN has come.
type scanProgress struct {
	Cursor      store.Cursor
	Left, Found int
	Keys        []byte // encoded
}

func progressFormat(c *wire.Coder, p *scanProgress) {
	wire.Int(c, &p.Cursor)
	wire.Int(c, &p.Left)
	wire.Int(c, &p.Found)
	wire.Bytes(c, &p.Keys)
}

// scanShard takes one step, in the cursor's shard.
var scanShard = command.NewPart("scan", progressFormat, progressFormat, func(c *command.Call, from scanProgress, shard store.Shards) (scanProgress, error) {
	r, _ := readScan(c.Args)
	keys, borrowed := c.NewWriter(), c.Tx.Borrowed()
	defer c.Tx.Repay(borrowed)
	p := from
	err := c.Locked(shard, func() error {
		p.Cursor = c.Tx.Scan(from.Cursor, min(from.Left, maxScanStep), func(e *store.Entry) {
			p.Left--
			if r.Matches(e.Key()) && (r.kind == nil || command.Is(r.kind, e.Kind().String())) {
				keys.Bulk(e.Key())
				p.Found++
			}
		})
		return nil
	})
	p.Keys = keys.Bytes()
	return p, err
})

func scan(c *command.Call) error {
	r, err := readScan(c.Args)
	if err != nil {
		return err
	}
	start, p := c.Reply.Mark(), scanProgress{Cursor: store.Cursor(r.Cursor), Left: r.Count}
	if p.Cursor.Shard() == 0 {
		p = scanProgress{}
	}
	for more := p.Left > 0; more; more = p.Left > 0 && p.Cursor != 0 {
		shard := p.Cursor.Shard()
		if c.Caller.Direct && !c.Serves().Covers(shard) { // a client of Redis Cluster scans each member by itself
			p.Cursor = store.CursorAt((shard.First()+1)%store.ShardCount, 0)
			continue
		}
		parts, err := scanShard.Gather(c, p, shard)
		if err != nil {
			return err
		}
		p = parts[0]
		c.Reply.Raw(p.Keys)
		p.Keys = nil
	}
	command.InsertCursor(c.Reply, start, uint64(p.Cursor), p.Found)
	return nil
}

func keys(c *command.Call) error {
	list := command.Listing{Reply: c.Reply}
	visit := func(e *store.Entry) {
		if glob.Match(c.Args[0], e.Key()) && list.Add() {
			c.Reply.Bulk(e.Key())
		}
	}
	for list.NextPass() {
		for shard := range c.Tx.Locked().All() {
			c.Tx.Scan(store.CursorAt(shard, 0), math.MaxInt, visit)
		}
	}
	return nil
}

func randomKey(c *command.Call) error {
	if key, found := c.Tx.RandomKey(); found {
		c.Reply.Bulk(key)
	} else {
		c.Reply.Null()
	}
	return nil
}
