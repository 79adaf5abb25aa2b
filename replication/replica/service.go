// Package replica has a tenant follow a Redis, a Valkey, all the masters of a Redis Cluster, or another Gridis.
//
// The member that leads the tenant's first shard does the following. A full sync is staged, and replaces the keys at once.
// After that the source's commands run as they come, each batch in one transaction with the offset that it reaches.
// So after a restart or a failover the offset and the keys agree, and PSYNC goes on from there.
package replica

import (
	"context"
	"strconv"
	"sync"
	"time"

	"gridis/command"
	"gridis/conf"
	"gridis/engine"
	"gridis/replication"
	"gridis/replication/agent"
	"gridis/replication/stage"
	"gridis/tenant"
	"gridis/tenant/upstream"
)

// Configured is the source that REPLICAOF means by an address. It keeps the settings as they are, since CONFIG SET may not outlast a restart.
func Configured(s *conf.Settings, address string) upstream.Source {
	if address == "" {
		return upstream.Source{}
	}
	return upstream.Source{Address: address, User: s.MasterUser, Password: s.MasterAuth, TLS: s.ReplicationTLS, BySettings: true}
}

// Start has an engine that is loaded follow its tenants' sources, until its callers are stopped.
func Start(e *engine.Engine) {
	obeyed := e.Settings().ReplicaOf == "" || e.Cluster.Status().Standalone && obeySetting(context.Background(), e)
	e.Go(func(ctx context.Context) {
		for replication.Sleep(ctx, time.Second) {
			obeyed = obeyed || obeySetting(ctx, e)
			stage.Sweep(ctx, e)
		}
	})
	e.Go(func(ctx context.Context) { supervise(ctx, e) })
}

func obeySetting(ctx context.Context, e *engine.Engine) (done bool) {
	s := e.Settings()
	return agent.With(ctx, e, e.Tenants.Default(), func(a *agent.Agent) error {
		return a.Do(startName, []byte(s.ReplicaOf), []byte(s.MasterUser), []byte(s.MasterAuth), strconv.AppendBool(nil, s.ReplicationTLS))
	}) == nil
}

// start does nothing after a cut-over: a setting that was left in a file must not cost the writes since.
func start(c *command.Call) error {
	switch u := &c.Tenant.Upstream; {
	case !u.HasFollowed():
		u.Follow(c.Tx, upstream.Source{
			Address: string(c.Args[0]), User: string(c.Args[1]), Password: string(c.Args[2]), TLS: string(c.Args[3]) == "true", BySettings: true,
		})
	case u.Source() == nil || u.Source().Address != string(c.Args[0]):
		c.Instance.Logger.Warn("the setting replicaof is passed over, since the command REPLICAOF has said otherwise")
	}
	c.Reply.OK()
	return nil
}

// supervise keeps a follower running for each source that is this member's to follow.
func supervise(ctx context.Context, e *engine.Engine) {
	var running sync.WaitGroup
	defer running.Wait()
	stops := map[assignment]context.CancelFunc{}
	for {
		wanted := map[assignment]*upstream.Source{}
		for _, t := range e.Tenants.All() {
			if source := t.Upstream.Source(); source != nil && t.Store.Led().Covers(replication.Home) {
				wanted[assignment{t, source.Order}] = source
			}
		}
		for a, stop := range stops {
			if wanted[a] == nil {
				stop()
				delete(stops, a)
			}
		}
		for a, source := range wanted {
			if stops[a] == nil {
				following, stop := context.WithCancel(ctx)
				stops[a] = stop
				running.Go(func() { newFollower(e, a.tenant, source).run(following) })
			}
		}
		if !replication.Sleep(ctx, 50*time.Millisecond) {
			return
		}
	}
}

type assignment struct {
	tenant *tenant.Tenant
	order  string
}
