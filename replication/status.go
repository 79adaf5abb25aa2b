// Package replication moves data between Gridis and Redis while both are running, and takes backups, by the packages beneath it:
//
//	primary   makes consistent copies of a tenant, and feeds Redis replicas
//	replica   has a tenant follow a Redis
//	stage     loads RDB files into a running tenant, all or nothing
//	backup    is the format of a backup, and both ends of taking and restoring one
//
// All of them act through an agent, which is a caller like any other. docs/architecture.md says how they fit together.
package replication

import (
	"cmp"
	"context"
	"time"

	"gridis/command"
	"gridis/command/wire"
	"gridis/conf"
	"gridis/store"
	"gridis/tenant/backlog"
	"gridis/tenant/upstream"
)

// Home is the shard whose leader follows a tenant's source, and feeds its replicas.
const Home store.Shards = 1

// Status is a tenant's part in replication.
type Status struct {
	// Links is empty unless it follows a source, and Backlog nil unless it has had replicas of late.
	Links   []upstream.Link
	Backlog *backlog.Status
}

// Sum is all the links as one. It is no better than the worst of them, and has all their bytes. There must be some.
func (s Status) Sum() upstream.Link {
	sum := s.Links[0]
	for _, l := range s.Links[1:] {
		if l.State != upstream.Connected {
			sum.State, sum.Error, sum.DownSeconds = l.State, cmp.Or(sum.Error, l.Error), max(sum.DownSeconds, l.DownSeconds)
		}
		sum.Offset, sum.ReadOffset, sum.SyncedBytes = sum.Offset+l.Offset, sum.ReadOffset+l.ReadOffset, sum.SyncedBytes+l.SyncedBytes
		sum.SilentSeconds = max(sum.SilentSeconds, l.SilentSeconds)
	}
	return sum
}

// StatusOf asks the member that knows. It takes no lock, and while the cluster cannot answer it gives this member's view.
func StatusOf(c *command.Call) Status {
	t := c.Tenant
	mayHaveAny := t.Store.Follows() || !t.Store.Spans(store.AllShards)
	if c.Coordinates() && mayHaveAny && !t.Store.Led().Covers(Home) && c.Instance.Cluster.Status().Healthy {
		if statuses, err := askStatus.Gather(c, struct{}{}, Home); err == nil {
			return statuses[0]
		}
	}
	return statusHere(c)
}

func statusHere(c *command.Call) Status {
	s := Status{Links: c.Tenant.Upstream.Links()}
	if b := c.Tenant.Backlog.Current(); b != nil {
		s.Backlog = new(b.Status())
	}
	return s
}

var askStatus = command.NewPart("replication.status", wire.Nothing, statusFormat, func(c *command.Call, _ struct{}, _ store.Shards) (Status, error) {
	return statusHere(c), nil
})

func statusFormat(c *wire.Coder, s *Status) {
	wire.Slice(linkFormat)(c, &s.Links)
	wire.Pointer(backlogFormat)(c, &s.Backlog)
}

func linkFormat(c *wire.Coder, l *upstream.Link) {
	wire.Text(c, &l.Address)
	wire.Text(c, &l.State)
	wire.Text(c, &l.Error)
	wire.Text(c, &l.ID)
	wire.Int(c, &l.Offset)
	wire.Int(c, &l.ReadOffset)
	wire.Int(c, &l.SyncedBytes)
	wire.Int(c, &l.SilentSeconds)
	wire.Int(c, &l.DownSeconds)
}

func backlogFormat(c *wire.Coder, s *backlog.Status) {
	wire.Text(c, &s.ID)
	wire.Int(c, &s.Start)
	wire.Int(c, &s.End)
	wire.Slice(ReplicaFormat)(c, &s.Replicas)
}

// ReplicaFormat is for a Part that carries a replica.
func ReplicaFormat(c *wire.Coder, r *backlog.Replica) {
	wire.Text(c, &r.Host)
	wire.Int(c, &r.Port)
	wire.Bool(c, &r.Online)
	wire.Int(c, &r.Offset)
	wire.Int(c, &r.LagSeconds)
}

// SizeFormat is for a Part that carries a database's size.
func SizeFormat(c *wire.Coder, s *store.Size) {
	wire.Int(c, &s.Keys)
	wire.Int(c, &s.Expiring)
	wire.Int(c, &s.ExpiringFields)
	wire.Int(c, &s.MeanTTLMillis)
}

// Timeout is the setting repl-timeout.
func Timeout(s *conf.Settings) time.Duration {
	return time.Duration(s.ReplicationTimeoutSeconds) * time.Second
}

// Sleep reports false if ctx ends first.
func Sleep(ctx context.Context, d time.Duration) bool {
	timer := time.NewTimer(d)
	defer timer.Stop()
	select {
	case <-timer.C:
		return true
	case <-ctx.Done():
		return false
	}
}
