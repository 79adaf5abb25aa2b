package primary

import (
	"cmp"
	"context"
	"math"
	"sync"
	"time"

	"gridis/command"
	"gridis/command/wire"
	"gridis/replication"
	"gridis/replication/agent"
	"gridis/resp"
	"gridis/session"
	"gridis/store"
	"gridis/tenant"
	"gridis/tenant/backlog"
	"gridis/tenant/upstream"
)

// A feed carries a tenant's backlog to one replica, and the replica's acknowledgements back.
type feed struct {
	session *session.Session
	tenant  *tenant.Tenant
	id      string // of the replica, in the backlog
	offset  int64
	acks    chan int64
	// loading says that the replica has been sent a copy. It finds the end of that by the silence
	// that follows, so it must be sent nothing until its first acknowledgement.
	loading bool
}

// poll is how long a member waits for writes before it answers that there are none.
const poll = 200 * time.Millisecond

func (f *feed) run(ctx context.Context) {
	e := f.session.Engine
	feeding, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	loaded := make(chan struct{})
	var both sync.WaitGroup
	for _, work := range []func(*agent.Agent, chan struct{}) error{f.passAcks, f.passWrites} {
		both.Go(func() { stop(agent.With(feeding, e, f.tenant, func(a *agent.Agent) error { return work(a, loaded) })) })
	}
	<-feeding.Done()
	f.session.Kill()
	both.Wait()
	e.Logger.Info("a replica is no longer following", "tenant", f.tenant.Name, "replica", f.session.Remote, "cause", context.Cause(feeding))
	_ = agent.With(ctx, e, f.tenant, func(a *agent.Agent) error { // otherwise it is forgotten after repl-timeout
		_, err := agent.Ask(a, detach, f.id, replication.Home)
		return err
	})
}

func (f *feed) passAcks(a *agent.Agent, loaded chan struct{}) error {
	announce := sync.OnceFunc(func() { close(loaded) })
	for {
		select {
		case offset := <-f.acks:
			announce()
			if _, err := agent.Ask(a, acknowledge, place{f.id, offset}, replication.Home); err != nil {
				return err
			}
		case <-f.session.Gone():
			return session.ErrNotRead
		case <-a.Context().Done():
			return a.Context().Err()
		}
	}
}

func (f *feed) passWrites(a *agent.Agent, loaded chan struct{}) error {
	for f.loading {
		select {
		case <-loaded:
			f.loading = false
		case <-time.After(poll):
			if _, err := agent.Ask(a, keepAttached, f.id, replication.Home); err != nil {
				return err
			}
		}
	}
	for {
		writes, err := agent.Ask(a, nextWrites, place{f.id, f.offset}, replication.Home)
		if err == nil && len(writes) > 0 {
			err = f.session.Stream(writes)
		}
		if err != nil {
			return err
		}
		f.offset += int64(len(writes))
	}
}

// Redis tries PSYNC again after this code. After any other it falls back on SYNC, which would replace its data again and again.
const (
	errSpread resp.Error = "NOMASTERLINK a replica needs one order of writes, which a tenant in several partitions lacks: TENANT.SET name PLACEMENT WHOLE"
	errNoLink resp.Error = "NOMASTERLINK the tenant follows another server, and is not connected to it"
)

func openBacklog(c *command.Call, shards store.Shards) (*backlog.Backlog, error) {
	t, in := c.Tenant, c.Instance
	if shards != store.AllShards || t.Store.Spans(shards) {
		return nil, errSpread
	}
	for _, link := range t.Upstream.Links() {
		if link.State != upstream.Connected { // so no tenant can follow itself
			return nil, errNoLink
		}
	}
	return t.Backlog.Open(func() backlog.Options {
		return backlog.Options{Store: t.Store, Libraries: t.Lua.Libraries.Sources, Hold: t.NewHolding(), Limits: func() backlog.Limits {
			s := in.Settings()
			return backlog.Limits{
				Bytes: s.BacklogBytes, Life: time.Duration(cmp.Or(s.BacklogSeconds, math.MaxInt32)) * time.Second,
				BehindBytes: s.OutputLimits.Replica.HardBytes, Timeout: replication.Timeout(s),
				PingPeriod: time.Duration(s.ReplicaPingSeconds) * time.Second,
			}
		}}
	}), nil
}

// isAttached also shows that the replica is not idle.
func isAttached(c *command.Call, id string) bool {
	b := c.Tenant.Backlog.Current()
	return b != nil && b.Touch(id)
}

// onBacklog declares a Part that fails if the tenant has no backlog.
func onBacklog[In, Out any](name string, in wire.Format[In], out wire.Format[Out], run func(*backlog.Backlog, In) (Out, error)) *command.Part[In, Out] {
	return command.NewPart(name, in, out, func(c *command.Call, in In, _ store.Shards) (out Out, err error) {
		b := c.Tenant.Backlog.Current()
		if b == nil {
			return out, backlog.ErrDetached
		}
		c.Aside(func() { out, err = run(b, in) })
		return out, err
	})
}

var (
	nextWrites = onBacklog("feed.next", placeFormat, wire.Bytes[[]byte], func(b *backlog.Backlog, p place) ([]byte, error) {
		return b.Next(p.id, p.offset, poll)
	})
	acknowledge = onBacklog("feed.ack", placeFormat, wire.Nothing, func(b *backlog.Backlog, p place) (struct{}, error) {
		b.Acknowledge(p.id, p.offset)
		return struct{}{}, nil
	})
	keepAttached = onBacklog("feed.keep", wire.Text[string], wire.Nothing, func(b *backlog.Backlog, id string) (_ struct{}, err error) {
		if !b.Touch(id) {
			err = backlog.ErrDetached
		}
		return struct{}{}, err
	})
	detach = onBacklog("feed.detach", wire.Text[string], wire.Nothing, func(b *backlog.Backlog, id string) (struct{}, error) {
		b.Detach(id)
		return struct{}{}, nil
	})
	resume = command.NewPart("feed.resume", resumptionFormat, wire.Bool, func(c *command.Call, r resumption, _ store.Shards) (bool, error) {
		b := c.Tenant.Backlog.Current()
		return b != nil && b.ID == r.backlogID && b.Resume(r.id, r.replica, r.offset), nil
	})
)

// A place is a replica's, in the backlog.
type place struct {
	id     string
	offset int64
}

func placeFormat(c *wire.Coder, p *place) {
	wire.Text(c, &p.id)
	wire.Int(c, &p.offset)
}

type resumption struct {
	id, backlogID string
	offset        int64
	replica       backlog.Replica
}

func resumptionFormat(c *wire.Coder, r *resumption) {
	wire.Text(c, &r.id)
	wire.Text(c, &r.backlogID)
	wire.Int(c, &r.offset)
	replication.ReplicaFormat(c, &r.replica)
}
