package multi

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"

	"gridis/command"
	"gridis/command/wire"
	"gridis/resp"
	"gridis/store"
	"gridis/store/codec"
	"gridis/store/ledger"
)

const (
	defaultMemoryMillis = 10 * 60 * 1000
	maxTokenBytes       = 1024
	fingerprintBytes    = 16

	errTokenInUse resp.Error = "ERR the token has been used for another command, or by another user, database or protocol"
)

// A receipt is what a token is remembered with: the fingerprint of its request, and then the reply.
type receipt struct {
	Token, Value []byte
	Millis       int64
}

func receiptFormat(c *wire.Coder, r *receipt) {
	wire.Bytes(c, &r.Token)
	wire.Bytes(c, &r.Value)
	wire.Int(c, &r.Millis)
}

var recall = command.NewPart("once.recall", wire.Bytes[[]byte], wire.Bytes[[]byte], func(c *command.Call, token []byte, _ store.Shards) ([]byte, error) {
	if r := c.Tenant.Replies.Get(token); r.Deadline >= c.Tx.Now() {
		return []byte(r.Value), nil
	}
	return nil, nil
})

var remember = command.NewWritingPart("once.remember", receiptFormat, wire.Nothing, func(c *command.Call, r receipt, _ store.Shards) (struct{}, error) {
	c.Tenant.Replies.Put(c.Tx, ledger.Record{Name: string(r.Token), Value: string(r.Value), Deadline: c.Tx.Now() + r.Millis})
	return struct{}{}, nil
})

func once(c *command.Call) error {
	r, millis, err := readOnce(c)
	if err == nil {
		err = c.MayDelegate(r) // also for a repeat, whose reply shows what the command would
	}
	if err != nil {
		return err
	}
	work := func() error { return runOnce(c, r, millis) }
	if c.Coordinates() {
		return c.Atomically(work)
	}
	shards := store.ShardOf(c.Args[0]) | r.Shards()
	if r.Spec.Is(command.Widens) || r.MayBreakConstraint(c.Tenant) {
		shards = store.AllShards
	}
	return c.Locked(shards, func() error { return c.Tx.Try(work) })
}

func runOnce(c *command.Call, r command.Request, millis int64) error {
	token, mark := c.Args[:1], fingerprint(c, r)
	kept, err := recall.GatherAt(c, token[0], token)
	if err != nil {
		return err
	}
	if kept[0] != nil {
		reply, same := bytes.CutPrefix(kept[0], mark)
		if !same {
			return errTokenInUse
		}
		c.Reply.Raw(reply)
		return nil
	}
	reply := c.NewWriter()
	if err := c.Run(r, &reply); err != nil {
		return err
	}
	c.Reply.Raw(reply.Bytes())
	_, err = remember.GatherAt(c, receipt{token[0], append(mark, reply.Bytes()...), millis}, token)
	return err
}

func fingerprint(c *command.Call, r command.Request) []byte {
	digest := sha256.New()
	digest.Write(codec.Record(nil).Text(c.User()).Int(int64(c.Tx.DB())).Int(int64(c.Reply.Protocol)).Text(r.Spec.ID()))
	for _, arg := range r.Args() {
		digest.Write(codec.Record(nil).Int(int64(len(arg))))
		digest.Write(arg)
	}
	return digest.Sum(nil)[:fingerprintBytes]
}

func readOnce(c *command.Call) (r command.Request, millis int64, err error) {
	if n := len(c.Args[0]); n == 0 || n > maxTokenBytes {
		return r, 0, fmt.Errorf("a token has 1 to %d bytes", maxTokenBytes)
	}
	o, millis := command.ReadOptions(c.Args[1:]), int64(defaultMemoryMillis)
	if o.Accept("PX") {
		millis = o.IntIn(1, 1<<53, errors.New("PX takes a positive number of milliseconds"))
	}
	if !o.More() {
		o.Fail(errors.New("ONCE needs a command"))
	}
	if o.Err() != nil {
		return r, 0, o.Err()
	}
	if r, err = c.Table.Resolve(o.Rest()); err != nil {
		return r, 0, err
	}
	switch s := r.Spec; {
	case !s.Is(command.Write|command.ReadOnly|command.MayReplicate) || s.Is(command.Admin|command.Secret) || s.Is(command.NoScript) && !s.Is(command.RunsScript):
		err = fmt.Errorf("ONCE runs only a data command that can be undone, and '%s' is not one", s.ID())
	case r.Blocks():
		err = fmt.Errorf("ONCE cannot run '%s', which blocks", s.ID())
	case s.Scope == command.ScopeShards && s.Is(command.Write) && !s.Is(command.Blocking): // a take is one transaction
		err = fmt.Errorf("ONCE cannot run '%s', which is not one transaction", s.ID())
	}
	return r, millis, err
}

func checkOnce(c *command.Call) error {
	r, _, err := readOnce(c)
	if err != nil {
		return err
	}
	return c.CheckArguments(r)
}
