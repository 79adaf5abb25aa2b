// Package stage replaces a running tenant's keys by those of some RDB files, all at once or not at all.
//
// The keys are loaded into staged databases, which no client can see, in ordinary transactions. One last transaction
// swaps those with the real ones. Every shard has a mark with the token of whoever is staging, so a later stage shuts out an
// earlier one, and one whose member has been lost is found and discarded.
package stage

import (
	"context"
	"crypto/rand"
	"sync"
	"time"

	"gridis/command/wire"
	"gridis/engine"
	"gridis/persist/rdb"
	"gridis/replication"
	"gridis/replication/agent"
	"gridis/store"
	"gridis/tenant"
)

// A stage renews its marks every keepPeriod, and is taken for abandoned once they are as old as markLife.
const keepPeriod, markLife = 5 * time.Second, 30 * time.Second

// Stage is one replacement under way.
type Stage struct {
	// MakeRoom, if not nil, is called when the tenant has no room for more, and reports whether that may have changed.
	MakeRoom func() bool

	engine  *engine.Engine
	tenant  *tenant.Tenant
	token   []byte
	keeper  sync.WaitGroup
	release context.CancelFunc
}

// Begin starts one, which must be closed.
func Begin(ctx context.Context, e *engine.Engine, t *tenant.Tenant) (*Stage, error) {
	s := &Stage{engine: e, tenant: t, token: []byte(rand.Text())}
	if err := s.do(ctx, beginName, s.token); err != nil {
		return nil, err
	}
	ctx, s.release = context.WithCancel(ctx)
	s.keeper.Go(func() {
		for replication.Sleep(ctx, keepPeriod) {
			_ = s.do(ctx, keepName, s.token) // if the marks are lost, the next step says so
		}
	})
	return s, nil
}

func (s *Stage) do(ctx context.Context, name string, args ...[]byte) error {
	return agent.With(ctx, s.engine, s.tenant, func(a *agent.Agent) error { return a.Do(name, args...) })
}

// Swap is how a stage ends.
type Swap struct {
	// Order is that of the source which the tenant must still be following, or "" if it must be following none.
	Order string
	// Overwrites allows the tenant to have keys already. If the keys come with their definitions, IsBackup drops its timers too, and
	// without Overwrites it may have none.
	Overwrites, IsBackup bool
	// Definitions is a batch of those that belong to a shard, to be made in the same transaction.
	Definitions []byte

	token string // "" only checks
}

// Check reports why a swap would be refused now.
func Check(a *agent.Agent, swap Swap) error {
	swap.Definitions = nil
	return a.Do(swapName, wire.Format[Swap](swapFormat).Encode(swap))
}

// Commit puts the staged keys in place of the tenant's.
func (s *Stage) Commit(ctx context.Context, swap Swap) error {
	swap.token = string(s.token)
	return s.do(ctx, swapName, wire.Format[Swap](swapFormat).Encode(swap))
}

// ReplaceLibraries makes a tenant's libraries of functions just these. They are in another log than its keys, and so come just before a Commit.
func ReplaceLibraries(a *agent.Agent, sources []string) error {
	return a.Do("FUNCTION", []byte("RESTORE"), rdb.DumpLibraries(sources), []byte("FLUSH"))
}

// Close discards whatever is still staged. If it cannot soon, Sweep will.
func (s *Stage) Close() {
	s.release()
	s.keeper.Wait()
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	_ = s.do(ctx, discardName, s.token)
}

// Sweep discards the stages that have been abandoned in shards which this member leads.
func Sweep(ctx context.Context, e *engine.Engine) {
	for _, t := range e.Tenants.All() {
		led := t.Store.Led() // it may be lost at any moment
		if !t.Marks.Any() || led == 0 || t.Pause.Active() {
			continue
		}
		if m := t.Marks.Get(markOf(led.First())); m.Value != nil && time.Since(m.Put) > markLife {
			err := (&Stage{engine: e, tenant: t}).do(ctx, discardName, m.Value)
			e.Logger.Info("discarding a restore or a full sync that was abandoned", "tenant", t.Name, "error", err)
		}
	}
}

func markOf(shard int) string { return store.Tag(shard) + "stage" }
