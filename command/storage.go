package command

import (
	"errors"
	"time"

	"gridis/conf"
	"gridis/persist"
	"gridis/resp"
	"gridis/store"
	"gridis/tenant"
)

// This file joins the engine to its disk.

// ErrMemoryOnly refuses to store anything, rather than seem to and then not load it.
var ErrMemoryOnly = errors.New(`the server was started with --save "" and --appendonly no, so it has no data directory`)

func keeperOptions(s *conf.Settings) persist.Options {
	options := persist.Options{
		Log:          s.AppendOnly,
		Sync:         map[string]persist.SyncPolicy{"always": persist.Always, "no": persist.Never}[s.AppendSync],
		CompactBytes: int64(s.CompactBytes), CompactPercent: int64(s.CompactPercent),
		Databases: s.Databases, StopOnSaveError: s.StopOnSaveError,
	}
	for _, rule := range s.Save {
		options.SaveRules = append(options.SaveRules, persist.SaveRule{Age: time.Duration(rule.Seconds) * time.Second, Changes: rule.Changes})
	}
	return options
}

// storedTenants implements persist.Tenants.
type storedTenants struct {
	tenant.Stores
	engine *Engine
}

func (s storedTenants) Reconsider()        { s.engine.Tenants.Reconsider() }
func (s storedTenants) Reinstalled() error { return s.engine.ConfigureUsers() }

// keeperSaver implements Saver.
type keeperSaver struct{ *persist.Keeper }

func (k keeperSaver) Saves() persist.Status { return k.Status() }

// role says which of a tenant's shards may be read, and which of those written by its timers.
func (e *Engine) role(t *tenant.Tenant) (readable, writable store.Shards) {
	served := store.AllShards
	if e.Cluster != nil {
		served = e.Cluster.Led(t)
	}
	switch trouble := e.trouble(); {
	case trouble == nil:
		return served, served
	case trouble.Loading || trouble.Repaired != nil:
		return 0, 0
	}
	return served, 0
}

// Trouble says why the data cannot be used as usual. It is nil while all is well.
func (e *Engine) Trouble() *persist.Trouble { return e.trouble() }

func (e *Engine) trouble() *persist.Trouble {
	switch {
	case e.Saver != nil:
		return e.Saver.Trouble()
	case e.loaded.Load():
		return nil
	}
	return &persist.Trouble{Loading: true}
}

// Load reads a single node's stored keys. Until it returns, commands that need them are answered LOADING.
// If nothing is stored yet it calls fill instead, which may write to the tenants as a replay does.
func (e *Engine) Load(fill func() error) error {
	if e.Keeper != nil {
		return e.Keeper.Load(fill)
	}
	if err := fill(); err != nil {
		return err
	}
	e.loaded.Store(true)
	e.Tenants.Reconsider()
	return nil
}

// Broken is closed if the engine can serve no more. Close then says why.
func (e *Engine) Broken() <-chan struct{} {
	if e.Keeper == nil {
		return nil
	}
	return e.Keeper.Broken()
}

// Flush is for a server that has run out of requests: it commits what they have changed.
func (e *Engine) Flush() {
	if e.Keeper != nil {
		e.Keeper.Flush()
	}
}

// SaveForShutdown takes a snapshot if stopping now would lose what the settings say to keep.
func (e *Engine) SaveForShutdown() error {
	if e.Keeper == nil || !e.Keeper.NeedsSave() {
		return nil
	}
	return e.Keeper.Save().Wait()
}

// endure sees whether a command can run in spite of trouble. Only one that holds no lock waits for a repair.
func (cl *Client) endure(s *Spec, trouble *persist.Trouble) error {
	switch {
	case trouble == nil:
		return nil
	case trouble.Refusal != nil && s.Is(Write|Defines) && (s.Is(DenyOOM) || !trouble.MayFree):
		return trouble.Refusal
	case trouble.Loading && cl.engine.Cluster != nil && (s.Is(Defines|Tunes) || len(s.Keys) > 0):
		return ErrLoading // it needs a leader, and there is none yet
	case s.Is(Loading) || cl.running != nil:
		return nil
	case trouble.Loading:
		return ErrLoading
	case trouble.Repaired != nil:
		cl.whileParked(func() {
			select {
			case <-trouble.Repaired:
			case <-cl.engine.Keeper.Broken():
			}
		})
	}
	return nil
}

// ErrLoading is the reply until the stored data has been read.
const ErrLoading resp.Error = "LOADING Gridis is loading the dataset in memory"

// AwaitCommit waits for a commit, holding no lock, and returns its outcome.
func (c *Call) AwaitCommit(commit *store.Commit) (err error) {
	c.Aside(func() { err = commit.Wait() })
	return err
}

// AwaitEarlierReplies is for a command that holds no lock and has replied nothing.
func (c *Call) AwaitEarlierReplies() {
	c.Client.flush(false)
	c.replyStart = 0
	_ = c.AwaitCommit(c.Client.outbox.lastCommit()) // a failure is in those replies
}

// Aside runs work that may wait, and that uses neither the transaction nor the reply.
func (c *Call) Aside(work func()) {
	host{c.Client}.HandOver()
	work()
	c.Client.skipMeter()
}

// awaitCommits keeps a client from running far ahead of a slow log.
func (cl *Client) awaitCommits(inputBytes int) {
	const maxAheadBytes = 4 << 20
	if cl.aheadBytes += inputBytes; cl.aheadBytes < maxAheadBytes {
		return
	}
	cl.aheadBytes = 0
	if commit := cl.outbox.lastCommit(); commit != nil {
		host{cl}.HandOver()
		_ = commit.Wait() // a failure is in the replies
	}
}
