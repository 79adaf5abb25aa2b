package processor

import (
	"gridis/command"
	"gridis/resp"
	"gridis/scripting"
	"gridis/store"
)

// batch is one version's runs on many entries, each atomic by itself.
type batch struct {
	c       *command.Call
	version *scripting.Version
	call    scripting.Call
	key     [1][]byte
	result  resp.Writer // of the latest run

	processed, failed int
	results, errors   listing
	truncated         bool
}

// listing is the pairs of a map whose size is not known yet.
type listing struct {
	pairs resp.Writer
	count int
}

func newBatch(c *command.Call, args [][]byte) (b *batch, err error) {
	b = &batch{c: c, result: resp.Writer{Protocol: c.Reply.Protocol}}
	b.call = c.Script(b.key[:], args)
	b.call.Reply = &b.result
	// Any one shard will do for a lookup.
	return b, c.Locked(store.ShardOf(c.Args[0]), func() error {
		b.version, err = c.Tenant.Lua.Processors.Find(c.Args[0])
		return err
	})
}

// invoke needs the key's shard.
func (b *batch) invoke(key []byte) {
	b.key[0] = key
	b.result.Truncate(0)
	if err := b.c.Tenant.Lua.Processors.Invoke(&b.call, b.version); err != nil {
		b.fail(key, err)
		return
	}
	b.processed++
	if first, _, _ := resp.NextToken(b.result.Bytes()); !first.IsNull() {
		b.list(&b.results, key)
	}
}

func (b *batch) fail(key []byte, err error) {
	b.failed++
	b.result.Truncate(0)
	b.result.String(string(command.ReplyFor(err)))
	b.list(&b.errors, key)
}

// list adds the latest result to l, if there is room.
func (b *batch) list(l *listing, key []byte) {
	if l.count >= b.c.Engine.Settings().ProcessorResults || int64(l.pairs.Len()+len(key)+b.result.Len()) > b.call.Limits.MemoryBytes {
		b.truncated = true
		return
	}
	l.count++
	l.pairs.Bulk(key)
	l.pairs.Raw(b.result.Bytes())
}

func (b *batch) reply() {
	w := b.c.Reply
	w.Map(5)
	w.Field("processed").Int(b.processed)
	w.Field("failed").Int(b.failed)
	w.Field("results").Map(b.results.count)
	w.Raw(b.results.pairs.Bytes())
	w.Field("errors").Map(b.errors.count)
	w.Raw(b.errors.pairs.Bytes())
	w.Field("truncated").Flag(b.truncated)
}
