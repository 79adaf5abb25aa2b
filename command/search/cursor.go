package search

import (
	"errors"
	"math"
	"time"

	"gridis/command"
	"gridis/query"
	"gridis/query/pipeline"
	"gridis/tenant"
	"gridis/tenant/cursor"
)

// A cursor is on the member that ran its aggregation: a whole tenant's leader, or for a spread tenant the member that was asked.
// FT.CURSOR is routed in the same way, and a member that lacks the cursor relays the command by its ID.
//
// A read moves the cursor, and so must not run twice. That rules out transactions and scripts, which may start again,
// and MayReplicate keeps a member from sending it again when it has lost the reply.
const movesCursor = read | command.MayReplicate | command.NoMulti | command.NoScript

// changesNoData lets FT.CURSOR through CLIENT PAUSE WRITE.
func changesNoData(*tenant.Tenant, [][]byte) bool { return true }

// paging is the options of WITHCURSOR.
type paging struct {
	rows int
	idle time.Duration
}

func readPaging(c *command.Call, o *command.Options) *paging {
	if c.Nested() {
		o.Fail(errors.New("WITHCURSOR cannot be used in a transaction, a script or a timer"))
	}
	p := &paging{rows: 1000, idle: cursor.MaxIdle}
	for {
		switch {
		case o.Accept("COUNT"):
			p.rows = readInt(o, "COUNT", 1, math.MaxInt32)
		case o.Accept("MAXIDLE"):
			p.idle = min(time.Duration(readInt(o, "MAXIDLE", 1, math.MaxInt32))*time.Millisecond, cursor.MaxIdle)
		default:
			return p
		}
	}
}

// begin replies with the first page, and keeps the rest.
func (p *paging) begin(c *command.Call, index *query.Keyset, result pipeline.Result) error {
	if len(result.Rows) <= p.rows {
		writePage(c, result, 0)
		return nil
	}
	cursors, owner := &c.Tenant.Cursors, ownerOf(c, index)
	first, rest := result, result
	first.Rows, rest.Rows = result.Rows[:p.rows], result.Rows[p.rows:]
	id, err := cursors.Open(&cursor.Cursor{Owner: owner, Result: rest, PageRows: p.rows, Idle: p.idle}, c.Tenant.Store.Led())
	if err != nil {
		return err
	}
	told := false
	defer func() {
		if !told { // the reply was refused for its size
			_ = cursors.Close(owner, id)
		}
	}()
	writePage(c, first, id)
	clear(first.Rows) // they share an array with the rest
	told = true
	return nil
}

func ownerOf(c *command.Call, index *query.Keyset) cursor.Owner {
	return cursor.Owner{User: c.Caller.User(), Index: index.Name}
}

func writePage(c *command.Call, page pipeline.Result, next int64) {
	c.Reply.Array(2)
	writeRows(c, page)
	c.Reply.Int64(next)
}

// namedCursor reads the first two arguments of FT.CURSOR's subcommands.
func namedCursor(c *command.Call) (owner cursor.Owner, id int64, err error) {
	index, err := findIndex(c, c.Args[0])
	if err != nil {
		return owner, 0, err
	}
	id, err = command.Int(c.Args[1])
	return ownerOf(c, index), id, err
}

func readCursor(c *command.Call) error {
	o, count := command.ReadOptions(c.Args[2:]), 0
	if o.Accept("COUNT") {
		count = readInt(&o, "COUNT", 0, math.MaxInt32)
	}
	if o.More() {
		o.Fail(command.ErrSyntax)
	}
	owner, id, err := namedCursor(c)
	o.Fail(err)
	if o.Err() != nil {
		return o.Err()
	}
	err = c.Tenant.Cursors.Read(owner, id, count, func(page pipeline.Result, next int64) { writePage(c, page, next) })
	return relayIfAbsent(c, id, err)
}

func deleteCursor(c *command.Call) error {
	owner, id, err := namedCursor(c)
	if err != nil {
		return err
	}
	if err := c.Tenant.Cursors.Close(owner, id); err != nil {
		return relayIfAbsent(c, id, err)
	}
	c.Reply.OK()
	return nil
}

// relayIfAbsent takes the outcome of using a cursor on this member.
func relayIfAbsent(c *command.Call, id int64, err error) error {
	if errors.Is(err, cursor.ErrNotFound) && c.Coordinates() {
		return c.Relay(cursor.Home(id))
	}
	return err
}
