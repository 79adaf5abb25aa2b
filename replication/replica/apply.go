package replica

import (
	"fmt"
	"math"
	"slices"

	"gridis/command"
	"gridis/replication/agent"
	"gridis/replication/stage"
	"gridis/resp"
	"gridis/store"
	"gridis/store/codec"
)

const (
	startName = "REPLICATION.START"
	markName  = "REPLICATION.MARK"
	applyName = "REPLICATION.APPLY"
	runName   = "REPLICATION.RUN"

	writes = agent.Flags | command.Write
)

// Commands are the steps of following.
var Commands = []command.Spec{
	{Name: startName, Syntax: "address user password tls", Run: start, Flags: agent.Flags | command.Defines, Scope: command.ScopeTenant},
	{Name: markName, Syntax: "mark order value [expected]", Run: putMark, Flags: writes, Keys: command.Key(command.Changes)},
	{Name: applyName, Syntax: "mark order position id script", Run: apply,
		Flags: writes | command.DenyOOM, Keys: command.Key(command.Changes), Scope: command.ScopeShards},
	{Name: runName, Syntax: "script", Run: runOwn, Flags: writes, Scope: command.ScopeTenant, Merge: command.Agree},
}

// codeUnapplied begins the error for a command of the source's that has failed here, and would again.
const codeUnapplied = "UNAPPLIED"

const errOvertaken resp.Error = "TRYAGAIN the copy has moved on from that offset"

// putMark is how two followers of one tenant, as during a failover, cannot both apply a command.
func putMark(c *command.Call) error {
	name := string(c.Args[0])
	switch source := c.Tenant.Upstream.Source(); {
	case source == nil || source.Order != string(c.Args[1]):
		return stage.ErrRevoked
	case len(c.Args) > 3 && string(c.Tenant.Marks.Get(name).Value) != string(c.Args[3]):
		return errOvertaken
	}
	c.Tenant.Marks.Put(c.Tx, name, c.Args[2])
	c.Reply.OK()
	return nil
}

// A script is the source's commands, each after its database. Each transaction ends with endOfTransaction and the position after it.
type script = codec.Record

const endOfTransaction = -1

// A statement is one command of a script.
type statement struct {
	db    int
	words [][]byte
}

func (s statement) appendTo(r script) script { return r.Int(int64(s.db)).List(s.words) }

// readStatements appends those up to the end of a transaction, or of the script.
func readStatements(r *codec.Reader, statements []statement) []statement {
	for len(r.Rest()) > 0 {
		db := int(r.Int())
		if db == endOfTransaction {
			break
		}
		statements = append(statements, statement{db, r.List()})
	}
	return statements
}

// apply runs a script. Several of the source's transactions may share one here, but none is divided.
func apply(c *command.Call) error {
	defer c.Tx.Select(c.Tx.DB())
	spread, locks, enough := c.Tenant.Store.Spans(store.AllShards), store.AllShards, 128
	switch {
	case spread: // each commit takes several partitions, and each command takes its own locks
		locks, enough = 0, math.MaxInt
	case len(c.Tenant.Keysets.All()) > 0: // a transaction gives one event for all that it does to an entry
		enough = 1
	}
	mark, order, from := c.Args[0], c.Args[1], c.Args[2]
	var statements []statement
	for r := codec.Read(c.Args[4]); len(r.Rest()) > 0; {
		reached := position{id: string(c.Args[3])}
		for statements = statements[:0]; len(r.Rest()) > 0 && len(statements) < enough; {
			statements = readStatements(&r, statements)
			reached.offset, reached.db = r.Int(), int(r.Int())
		}
		to := positionFormat.Encode(reached)
		err := c.Locked(locks, func() error {
			return c.Tx.Try(func() error {
				if err := run(c, statement{words: [][]byte{[]byte(markName), mark, order, to, from}}); err != nil {
					return err
				}
				if spread {
					return runBundled(c, statements)
				}
				return run(c, statements...)
			})
		})
		if err != nil {
			return err
		}
		from = to
	}
	c.Reply.OK()
	return nil
}

func run(c *command.Call, statements ...statement) error {
	reply := resp.Writer{Protocol: resp.RESP2}
	for _, s := range statements {
		r, err := c.Table.Resolve(s.words)
		if err == nil {
			c.Tx.Select(s.db)
			err = checkSpecified(c, r)
		}
		if err == nil {
			reply.Truncate(0)
			err = c.Run(r, &reply)
		}
		if err == nil {
			continue
		}
		if refusal := command.ReplyFor(err); refusal.Code() == codeUnapplied || agent.MayPass(refusal) {
			return err
		}
		return resp.Error(fmt.Sprintf("%s the source's %s has failed here: %s", codeUnapplied, describe(r), command.ReplyFor(err)))
	}
	return nil
}

// describe names a command and its first key, and shows no value.
func describe(r command.Request) string {
	for key := range r.Spec.KeysIn(r.Args()) {
		return fmt.Sprintf("%s of key %.200q", r.Spec.Name, key)
	}
	return r.Spec.Name
}

// soleShard is none for a command that is not confined to one.
func soleShard(c *command.Call, s statement) store.Shards {
	r, err := c.Table.Resolve(s.words)
	if err != nil || !r.Spec.NamesItsKeys() || r.KeyShards().Len() != 1 {
		return 0
	}
	return r.KeyShards()
}

// runBundled is run for a tenant with several leaders. A run of commands that each keep to a shard goes to every leader at once.
func runBundled(c *command.Call, statements []statement) error {
	const fewest = 4 // for fewer, a round trip each is better than all the locks
	for len(statements) > 0 {
		length := slices.IndexFunc(statements, func(s statement) bool { return soleShard(c, s) == 0 })
		if length < 0 {
			length = len(statements)
		}
		next := statements[:max(length, 1)]
		statements = statements[len(next):]
		if length >= fewest {
			var bundle script
			for _, s := range next {
				bundle = s.appendTo(bundle)
			}
			next = []statement{{words: [][]byte{[]byte(runName), bundle}}}
		}
		if err := run(c, next...); err != nil {
			return err
		}
	}
	return nil
}

// runOwn runs those commands of a bundle whose shards are locked.
func runOwn(c *command.Call) error {
	defer c.Tx.Select(c.Tx.DB())
	statements := readStatements(new(codec.Read(c.Args[0])), nil)
	c.Reply.OK()
	return run(c, slices.DeleteFunc(statements, func(s statement) bool { return !c.Tx.Locked().Covers(soleShard(c, s)) })...)
}
