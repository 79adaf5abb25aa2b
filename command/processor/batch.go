package processor

import (
	"bytes"
	"errors"
	"fmt"

	"gridis/command"
	"gridis/command/keyset"
	"gridis/resp"
	"gridis/scripting"
	"gridis/store"
	"gridis/tenant"
)

// A job is a bulk call: one version's runs on many entries, each atomic by itself.
type job struct {
	Processor  []byte // with its version
	Keys, Args [][]byte
	Query      *keyset.Query // in place of Keys

	version *scripting.Version // nil in a copy that has come from another member
}

func (j *job) findVersion(c *command.Call) (err error) {
	if j.version != nil {
		return nil
	}
	// Any one shard will do for a lookup.
	return c.Locked(store.ShardOf(j.Processor), func() error {
		j.version, err = c.Tenant.Lua.Processors.Find(j.Processor)
		return err
	})
}

// newJob fixes the processor's version, so that every member runs the same one even if another is deployed meanwhile.
func newJob(c *command.Call, keys, args [][]byte) (*job, error) {
	j := &job{Processor: c.Args[0], Keys: keys, Args: args}
	if err := j.findVersion(c); err != nil {
		return nil, err
	}
	name, _, _ := bytes.Cut(j.Processor, []byte("@"))
	j.Processor = fmt.Appendf(nil, "%s@%d", name, j.version.Number)
	return j, nil
}

// tally is the outcome of a job. A result or an error is a key and a value, encoded.
type tally struct {
	Processed, Failed int
	Results, Errors   listing
	Truncated         bool
}

type listing struct {
	Pairs [][]byte
	Bytes int
}

// list adds a pair, if there is room.
func (t *tally) list(c *command.Call, l *listing, pair []byte) {
	if s := c.Instance.Settings(); len(l.Pairs) >= s.ProcessorResults || l.Bytes+len(pair) > s.ScriptMemoryBytes || !hasRoom(c, l.Bytes+len(pair)) {
		t.Truncated = true
		return
	}
	c.Tx.Borrow(pairBytes + len(pair))
	l.Pairs, l.Bytes = append(l.Pairs, bytes.Clone(pair)), l.Bytes+len(pair)
}

const pairBytes = 48 // beside its text

// hasRoom keeps room for a listing to be copied into the reply. A job that has begun must not fail for the sake of its results.
func hasRoom(c *command.Call, listedBytes int) bool {
	const smallBytes = 16 << 10
	return listedBytes < smallBytes || c.Tenant.ClientRoom() > 2*int64(listedBytes)
}

func (t *tally) merge(c *command.Call, other tally) {
	t.Processed, t.Failed, t.Truncated = t.Processed+other.Processed, t.Failed+other.Failed, t.Truncated || other.Truncated
	for _, pair := range other.Results.Pairs {
		t.list(c, &t.Results, pair)
	}
	for _, pair := range other.Errors.Pairs {
		t.list(c, &t.Errors, pair)
	}
}

// finish has the job done where its entries are, and replies.
func (j *job) finish(c *command.Call, part *command.Part[*job, tally], shards store.Shards) error {
	parts, err := part.Gather(c, j, shards)
	if err != nil {
		return err
	}
	t, w := parts[0], c.Reply
	for _, other := range parts[1:] {
		t.merge(c, other)
	}
	w.Map(5)
	w.Field("processed").Int(t.Processed)
	w.Field("failed").Int(t.Failed)
	t.Results.reply(w.Field("results"))
	t.Errors.reply(w.Field("errors"))
	w.Field("truncated").Flag(t.Truncated)
	return nil
}

func (l listing) reply(w *resp.Writer) {
	w.Map(len(l.Pairs))
	for _, pair := range l.Pairs {
		w.Raw(pair)
	}
}

// batch is the part of a job that runs on one member.
type batch struct {
	tally
	c       *command.Call
	version *scripting.Version
	call    scripting.Call
	key     [1][]byte
	pair    resp.Writer // of the latest run
}

func (j *job) begin(c *command.Call) (*batch, error) {
	err := j.findVersion(c)
	b := &batch{c: c, version: j.version, pair: c.NewWriter()}
	b.call = c.Script(b.key[:], j.Args)
	b.call.Reply = &b.pair
	return b, err
}

// invoke runs the processor on one entry, in a transaction, if it passes a test that may be nil.
// A failure of the run is tallied. An error says that there was no transaction, or that it may or may not have committed.
func (b *batch) invoke(key []byte, test func(*store.Entry) bool) error {
	var passes, ran bool
	var start int
	err := b.c.Writing(store.ShardOf(key), func() error {
		passes, ran = true, false
		if test != nil {
			if err := b.c.Peek(key, true, func(e *store.Entry) { passes = test(e) }); err != nil || !passes {
				return err
			}
		}
		b.key[0], ran = key, true
		b.pair.Truncate(0)
		b.pair.Bulk(key)
		start = b.pair.Len()
		return b.c.Tenant.Lua.Processors.Invoke(&b.call, b.version)
	})
	switch {
	case err != nil && (!ran || errors.Is(err, tenant.ErrNotLeader) || command.ReplyFor(err).Code() == "UNCERTAIN"):
		return err
	case err != nil:
		b.fail(key, err)
	case passes:
		b.succeed(start)
	}
	return nil
}

// succeed tallies a run whose result begins at start in the pair.
func (b *batch) succeed(start int) {
	b.Processed++
	if first, _, _ := resp.NextToken(b.pair.Bytes()[start:]); !first.IsNull() {
		b.list(b.c, &b.Results, b.pair.Bytes())
	}
}

func (b *batch) fail(key []byte, err error) {
	b.Failed++
	b.pair.Truncate(0)
	b.pair.Bulk(key)
	b.pair.String(string(command.ReplyFor(err)))
	b.list(b.c, &b.Errors, b.pair.Bytes())
}
