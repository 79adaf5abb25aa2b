package server

import (
	"cmp"
	"fmt"
	"net"
	"strconv"
	"strings"

	"gridis/command"
	"gridis/replication"
	"gridis/resp"
	"gridis/tenant/backlog"
	"gridis/tenant/upstream"
)

func refuseFailover(c *command.Call) error {
	if b := replication.StatusOf(c).Backlog; b == nil || len(b.Replicas) == 0 {
		return resp.Error("ERR FAILOVER requires connected replicas.")
	}
	return resp.Error("ERR Gridis has no FAILOVER: use CLIENT PAUSE WRITE, and REPLICAOF NO ONE in the replica once it has caught up")
}

func (r *report) replication() {
	id, offset := r.Instance.RunID, int64(0)
	if source := r.Tenant.Upstream.Source(); source == nil || len(r.replicas.Links) == 0 {
		r.line("role", "master")
	} else {
		sum := r.replicas.Sum()
		id, offset = cmp.Or(sum.ID, id), sum.Offset
		r.links(source.Address, sum)
	}
	b := cmp.Or(r.replicas.Backlog, &backlog.Status{ID: id, Start: offset, End: offset})
	r.count("connected_slaves", len(b.Replicas))
	for i, replica := range b.Replicas {
		state := map[bool]string{false: "send_bulk", true: "online"}[replica.Online]
		r.line("slave"+strconv.Itoa(i), fmt.Sprintf("ip=%s,port=%d,state=%s,offset=%d,lag=%d", replica.Host, replica.Port, state, replica.Offset, replica.LagSeconds))
	}
	r.line("master_replid", b.ID)
	r.number("master_repl_offset", b.End)
	r.number("second_repl_offset", -1) // no backlog goes on from another's history
	r.flag("repl_backlog_active", r.replicas.Backlog != nil)
	r.count("repl_backlog_size", r.Instance.Settings().BacklogBytes)
	firstByte := int64(0)
	if r.replicas.Backlog != nil {
		firstByte = b.Start + 1
	}
	r.number("repl_backlog_first_byte_offset", firstByte)
	r.number("repl_backlog_histlen", b.End-b.Start)
}

// links describes a tenant that follows a source. With several masters, the offsets are their sums.
func (r *report) links(address string, sum upstream.Link) {
	host, port, _ := net.SplitHostPort(address)
	r.line("role", "slave")
	r.line("master_host", host)
	r.line("master_port", port)
	r.line("master_link_status", map[bool]string{false: "down", true: "up"}[sum.State == upstream.Connected])
	r.number("master_last_io_seconds_ago", sum.SilentSeconds)
	r.flag("master_sync_in_progress", sum.State == upstream.Syncing)
	r.number("slave_read_repl_offset", sum.ReadOffset)
	r.number("slave_repl_offset", sum.Offset)
	if sum.State == upstream.Syncing {
		r.number("master_sync_read_bytes", sum.SyncedBytes)
	}
	if sum.State != upstream.Connected {
		r.number("master_link_down_since_seconds", sum.DownSeconds)
		r.flag("master_link_stopped", sum.State == upstream.Stopped)
		r.line("master_link_error", strings.Map(func(c rune) rune { return max(c, ' ') }, sum.Error))
	}
	r.flag("slave_read_only", true)
	for i := 0; i < len(r.replicas.Links) && len(r.replicas.Links) > 1; i++ {
		l := r.replicas.Links[i]
		r.line("master"+strconv.Itoa(i), fmt.Sprintf("address=%s,state=%s,offset=%d", l.Address, l.State, l.Offset))
	}
}
