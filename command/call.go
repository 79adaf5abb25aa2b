package command

import (
	"time"

	"gridis/resp"
	"gridis/store"
	"gridis/tenant"
)

// Call is one run of a handler. Neither it nor its arguments may be kept afterwards.
type Call struct {
	Request
	Args   [][]byte // the words after the name
	Tx     *store.Tx
	Reply  *resp.Writer
	Tenant *tenant.Tenant
	Client *Client
	Engine *Engine

	caller     *Call // the EXEC or script that this runs in, if any
	callee     *Call // kept for reuse
	replyStart int
	timed      bool
	waited     bool // it has blocked, and was shown to monitors then
	started    time.Duration
	scratch    [32]byte
}

const errOutOfReach resp.Error = "ERR this command needs keys beyond those that its caller has locked"

// Nested reports whether the command runs inside another: EXEC or a script.
func (c *Call) Nested() bool { return c.caller != nil }

// Scratch is an empty buffer with room for a number, which saves a handler an allocation.
func (c *Call) Scratch() []byte { return c.scratch[:0] }

// Locked runs work as a transaction on shards, for a command of ScopeComputed
// or ScopeShards. In a nested command it is part of the caller's transaction.
func (c *Call) Locked(shards store.Shards, work func() error) error {
	tx := c.Client.tx
	if c.Nested() {
		if !tx.Locked().Covers(shards) {
			return errOutOfReach
		}
		return work()
	}
	if c.Spec.Is(DenyOOM) && c.Tenant.MaxMemory() != 0 {
		if err := tx.MakeRoom(); err != nil {
			return err
		}
	}
	if err := tx.Lock(shards); err != nil {
		return err
	}
	err := work()
	if c.Client.tracking != nil {
		c.rememberKeys() // before another client can change them
	}
	c.Client.commit()
	tx.Unlock()
	return err
}

// Shards is what a caller must hold in order to Run the request.
func (r Request) Shards() (shards store.Shards) {
	if r.Spec.Scope != ScopeKeys {
		return store.AllShards
	}
	for key := range r.Spec.KeysIn(r.Args()) {
		shards |= store.ShardOf(key)
	}
	return shards
}

// Run runs a resolved request inside this command's transaction. Its reply, or
// the error that it returns, is written to reply.
func (c *Call) Run(r Request, reply *resp.Writer) error {
	err := c.Client.Permits(r)
	if err == nil {
		err = c.Client.endure(r.Spec, c.Engine.trouble())
	}
	if locked := c.Tx.Locked(); err == nil && locked != store.AllShards && r.Spec.Scope <= ScopeTenant && !locked.Covers(r.Shards()) {
		err = errOutOfReach
	}
	if err == nil {
		err = c.Client.at.admits(r)
	}
	if err != nil {
		c.Client.reject(r.Spec, err, reply)
		return err
	}
	if c.callee == nil {
		c.callee = &Call{Client: c.Client, Engine: c.Engine, caller: c}
	}
	err = c.callee.invoke(r, reply, nil)
	c.prepare(nil)
	c.Tx.Heed() // the command may have turned on tracking or notifications
	return err
}

// Abandoned reports whether the client has gone, so that long work may stop early.
func (c *Call) Abandoned() bool {
	select {
	case <-c.Client.gone:
		return true
	default:
		return false
	}
}

// invoke runs a handler whose locks are held.
func (c *Call) invoke(r Request, reply *resp.Writer, places []store.Place) error {
	cl := c.Client
	c.Request, c.Args, c.Reply, c.replyStart = r, r.Args(), reply, reply.Len()
	c.Tx, c.Tenant = cl.tx.Tx, cl.tenant
	c.prepare(places)
	cl.startMeter(c)
	// A script is shown before the commands that it runs, and EXEC after them.
	monitored := c.Tenant.Monitors.Any()
	if monitored && r.Spec.runsScript() {
		monitored = false
		c.showMonitors()
	}
	err := r.Spec.Run(c)
	if c.Tenant.Keysets.HasPolicies() {
		c.applyPolicies(err == nil)
	}
	if monitored && !c.waited {
		c.showMonitors()
	}
	if cl.tracking != nil {
		c.rememberKeys()
	}
	if err != nil {
		if reply.Truncate(c.replyStart); err != tenant.ErrStandby || c.Nested() {
			cl.fail(r.Spec, err, reply)
		}
	}
	cl.stopMeter(c)
	return err
}

func (c *Call) prepare(places []store.Place) {
	var access store.Access
	if c.Spec.Is(ReadOnly) {
		access |= store.Counted
	}
	if !c.Spec.Is(NoTouch) && !c.Client.NoTouch {
		access |= store.Touches
	}
	if c.Spec.Is(Write | Defines) {
		access |= store.Writes
	}
	c.Tx.Prepare(access, places)
	c.Tx.Label(c.Spec.Event)
	c.Client.running = c
}
