package tenant

import (
	"testing"

	"gridis/scripting"
	"gridis/store"
	"gridis/tenant/acl"
)

// world is a registry, driven as the pipeline drives it.
type world struct {
	*Registry
	t testing.TB
}

func newWorld(t testing.TB) world { return newLoggedWorld(t, nil) }

func newLoggedWorld(t testing.TB, log store.Log) world {
	leadAll := func(*Tenant) (_, _ store.Shards) { return store.AllShards, store.AllShards }
	w := world{NewRegistry(RegistryOptions{Log: log, Role: leadAll, Commands: acl.NewCatalog(nil), Prepare: prepare}), t}
	t.Cleanup(w.Close)
	t.Cleanup(w.Stop)
	return w
}

func prepare(t *Tenant) {
	t.Lua = scripting.New(scripting.Options{})
	t.Configure(Options{})
}

// operate runs a change as an operator's command does.
func (w world) operate(change func(*store.Tx) error) {
	w.t.Helper()
	var err error
	tx := w.Default().NewTx(Background{})
	_ = tx.Run(store.AllShards, func() { err = change(tx.Tx) })
	if err != nil {
		w.t.Fatal(err)
	}
}

func (w world) tenant(name string, maxMemory int64, policy store.Policy) *client {
	w.operate(func(tx *store.Tx) error {
		return w.Create(tx, name, []byte("secret"), Profile{MaxMemory: maxMemory, Policy: policy.String()})
	})
	c := &client{Tenant: w.Find(name), t: w.t, now: 1_800_000_000_000}
	c.tx = c.NewTx(c)
	return c
}

// client has a clock that only the test moves.
type client struct {
	*Tenant
	Background
	t   testing.TB
	tx  *Tx
	now int64
}

func (c *client) Now() int64 { return c.now }

func (c *client) with(key string, access store.Access, work func(*store.Entry)) {
	_ = c.tx.Run(store.ShardOf([]byte(key)), func() {
		c.tx.Prepare(access, nil)
		e := c.tx.Find([]byte(key))
		work(&e)
	})
}

func (c *client) get(key string) (hit bool) {
	c.with(key, store.Counted|store.Touches, func(e *store.Entry) { hit = e.Exists() })
	return hit
}

func (c *client) has(key string) (exists bool) {
	c.with(key, 0, func(e *store.Entry) { exists = e.Exists() })
	return exists
}

var filler = make([]byte, 1<<20)

func (c *client) put(key string, bytes int, deadline int64) error {
	err := c.tx.MakeRoom()
	if err == nil {
		c.with(key, store.Touches, func(e *store.Entry) { e.Put(filler[:bytes], deadline) })
	}
	return err
}

func (c *client) mustPut(key string, bytes int, deadline int64) {
	if err := c.put(key, bytes, deadline); err != nil {
		c.t.Fatalf("writing %s: %v", key, err)
	}
}

func (c *client) keys() (n int) {
	_ = c.tx.Run(store.AllShards, func() { n = c.tx.Size(0).Keys })
	return n
}
