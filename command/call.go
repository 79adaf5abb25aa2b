package command

import (
	"gridis/instance"
	"gridis/resp"
	"gridis/scripting"
	"gridis/store"
	"gridis/tenant"
)

// Call is one run of a handler. Neither it nor its arguments may be kept afterwards.
type Call struct {
	Request
	Args     [][]byte // the words after the name
	Tx       *store.Tx
	Reply    *resp.Writer
	Tenant   *tenant.Tenant
	Caller   *Caller
	Instance *instance.Instance
	Table    *Table
	Executor

	scratch [32]byte
}

// Executor is what a handler may ask of the engine that has called it. Most handlers ask nothing.
type Executor interface {
	Transactions
	Waits
	Placement
}

// Transactions is for commands that take their own locks, or run other commands.
type Transactions interface {
	// Nested reports whether the command runs inside another: EXEC, a script, or a timer's run.
	Nested() bool
	// Locked runs work as a transaction on shards, for a command of ScopeComputed or ScopeShards. In a nested
	// command it is part of the outer transaction. If work runs a script, it may be undone and called again.
	Locked(shards store.Shards, work func() error) error
	// Writing is Locked for work that changes entries, which it holds to the constraints. It may undo work and call it again.
	Writing(shards store.Shards, work func() error) error
	// Enforced holds work to the constraints, under locks that are held already. Only a Wait needs it.
	Enforced(work func() error) error
	// Peek shows work an entry that the command need not have named, or a copy. Without contents, that may have only the right kind.
	Peek(key []byte, contents bool, work func(*store.Entry)) error
	// Run runs a resolved request inside this command's transaction. Its reply, or the error that it returns, is written to reply.
	Run(r Request, reply *resp.Writer) error
	// Precheck calls a request's Spec.Precheck, if it has one and this command Coordinates.
	Precheck(r Request) error
	// Reject writes the error reply of a nested request that is refused before Run.
	Reject(s *Spec, err error)
	// Script prepares a call of some Lua on the command's behalf, with these KEYS and ARGV.
	Script(keys, args [][]byte) scripting.Call
	// Visit runs an operator's work in another tenant, under all of its locks. The reply waits for its commit.
	Visit(t *tenant.Tenant, work func(*store.Tx) error) error
	// Shows holds the reply back until commit succeeds, for what a command reads under no shard's lock.
	Shows(commit *store.Commit)
	// MayDelegate checks a request that a timer is to make with the caller's rights, as if the caller had made it.
	MayDelegate(r Request) error
	// LogDeniedKey adds to ACL LOG that the caller may not use a key that the command has found by itself.
	LogDeniedKey(key []byte)
	// Unwatch forgets the caller's watched keys, and EndMulti its queued commands too.
	Unwatch()
	EndMulti()
}

// Scratch is an empty buffer with room for a number, which saves a handler an allocation.
func (c *Call) Scratch() []byte { return c.scratch[:0] }

// CheckArguments runs the Check of a request that this command stores for later.
func (c *Call) CheckArguments(r Request) error {
	if r.Spec.Check == nil {
		return nil
	}
	later := *c
	later.Request, later.Args = r, r.Args()
	return r.Spec.Check(&later)
}

// Disconnect closes a connection: the command's own after its reply, and any other at once.
func (c *Call) Disconnect(conn tenant.Conn) {
	if conn == c.Caller.Conn {
		c.Caller.Closing = true
	} else {
		conn.Kill()
	}
}

// DisconnectUnauthorized closes the tenant's connections whose user is gone, or may no longer hear what they listen to.
func (c *Call) DisconnectUnauthorized() {
	c.Detach()
	for _, conn := range c.Tenant.UnauthorizedConns() {
		c.Disconnect(conn)
	}
}
