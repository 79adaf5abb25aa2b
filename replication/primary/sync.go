package primary

import (
	"context"
	"fmt"
	"net"
	"time"

	"gridis/replication"
	"gridis/replication/agent"
	"gridis/session"
	"gridis/store"
	"gridis/tenant"
	"gridis/tenant/backlog"
	"gridis/tenant/export"
)

// This file answers SYNC and PSYNC. Both run aside from their session's command, and write to the session by themselves.
// They return an error only if they have sent nothing. Later ones close the connection.

// Sync sends an RDB file of some shards.
func Sync(s *session.Session, shards store.Shards) error {
	return agent.With(context.Background(), s.Engine, s.Tenant, func(a *agent.Agent) error {
		order := orderFor(s.Replica)
		order.Shards = shards
		if shards == 0 {
			order.Shards, order.NoKeys = replication.Home, true
		}
		cp, err := Begin(a, order)
		if err != nil {
			return err
		}
		defer cp.End()
		if sendFile(s, cp) && !s.Replica.EndMark {
			_ = s.Stream([]byte("\r\n")) // which makes it a reply that any client can read
		}
		return nil
	})
}

func orderFor(r *session.Replica) Order {
	return Order{Options: export.Options{Valkey: r.Valkey, Measured: !r.EndMark}, Shards: store.AllShards, NoKeys: r.NoKeys, NoLibraries: r.NoFunctions}
}

// sendFile puts a file after its length, or between two random marks. Only with the marks does redis-cli
// cut off what remains of a longer file that it overwrites.
func sendFile(s *session.Session, cp *Copy) (sent bool) {
	s.Tenant.Stats.CountReplication(tenant.ReplicationTotals{FullSyncs: 1})
	spoke := time.Now()
	err := cp.Survey(func() error {
		if time.Since(spoke) < time.Second {
			return nil
		}
		spoke = time.Now()
		return s.Stream([]byte("\n"))
	})
	start, end := fmt.Appendf(nil, "$%d\r\n", cp.Length), ""
	if s.Replica.EndMark {
		end = backlog.NewID()
		start = fmt.Appendf(nil, "$EOF:%s\r\n", end)
	}
	if err == nil {
		err = s.Stream(start)
	}
	if err == nil {
		err = cp.File(func(piece []byte, _ int) error { return s.Stream(piece) })
	}
	if err == nil {
		err = s.Stream([]byte(end))
	}
	if err != nil {
		s.Engine.Logger.Warn("a copy could not be sent", "tenant", s.Tenant.Name, "to", s.Remote, "error", err)
		s.Kill()
	}
	return err == nil
}

// PartialSync makes a session a replica. If the backlog with that ID no longer has all after the offset, it first sends a copy.
func PartialSync(s *session.Session, backlogID string, offset int64) error {
	replica := backlog.Replica{Host: s.Replica.Host, Port: s.Replica.Port}
	if replica.Host == "" {
		replica.Host, _, _ = net.SplitHostPort(s.Remote.String()) // a Unix socket has none
	}
	f := &feed{session: s, tenant: s.Tenant, id: backlog.NewID(), offset: offset}
	return agent.With(context.Background(), s.Engine, s.Tenant, func(a *agent.Agent) error {
		resumed, err := agent.Ask(a, resume, resumption{f.id, backlogID, offset, replica}, replication.Home)
		switch {
		case err != nil:
			return err
		case resumed:
			s.Tenant.Stats.CountReplication(tenant.ReplicationTotals{Resumed: 1})
			_ = s.Stream([]byte("+CONTINUE " + backlogID + "\r\n")) // the feed will see that the connection is closed
		default:
			if backlogID != "?" {
				s.Tenant.Stats.CountReplication(tenant.ReplicationTotals{NotResumed: 1})
			}
			order := orderFor(s.Replica)
			order.Replica = &replica
			cp, err := Begin(a, order)
			if err != nil {
				return err
			}
			defer cp.End()
			f.id, f.offset, f.loading = cp.order.id, cp.shares[0].offset, true
			_ = s.Stream(fmt.Appendf(nil, "+FULLRESYNC %s %d\r\n", cp.shares[0].backlogID, f.offset))
			sendFile(s, cp)
		}
		s.Engine.Logger.Info("a replica is following", "tenant", s.Tenant.Name, "replica", s.Remote, "resumed", resumed)
		f.acks = make(chan int64, 1)
		s.Replica.Acks = f.acks
		s.Engine.Go(f.run)
		return nil
	})
}
