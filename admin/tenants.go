package admin

import (
	"context"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"gridis/store"
	"gridis/tenant"
)

var (
	commandCalls = counter("commands_total", "Commands run.", "tenant", "command")
	commandTime  = describe("command_duration_seconds", "How long commands took to run.", "tenant")
	errorReplies = counter("errors_total", "Error replies, by their first word.", "tenant", "code")
	throttled    = counter("throttled_commands_total", "Commands that waited because of MAXOPS.", "tenant")
	received     = counter("received_bytes_total", "Bytes read from clients.", "tenant")
	sent         = counter("sent_bytes_total", "Bytes written to clients.", "tenant")
	cutOff       = counter("clients_cut_off_total", "Clients closed for leaving too much output unread.", "tenant")
	clients      = gauge("clients", "Open connections.", "tenant")
	usedMemory   = gauge("memory_used_bytes", "Memory that counts against the tenant's limit.", "tenant")
	memoryLimit  = gauge("memory_limit_bytes", "The tenant's reservation, or the pool that it shares; 0 is no limit.", "tenant")
	timers       = gauge("timers", "Timers that are set.", "tenant")

	tenantPartitions = gauge("tenant_partitions", "Partitions that hold some of the tenant's shards.", "tenant")
	shardsToMove     = gauge("shards_to_move", "Shards that are moving, or have yet to.", "tenant")
	movedBytes       = counter("moved_bytes_total", "Bytes of moving shards that this member has sent or received.", "tenant")
	crossPartition   = counter("cross_partition_transactions_total", "Transactions on several partitions that this member has coordinated.", "tenant")

	keys    = gauge("keys", "Keys in all databases.", "tenant")
	hits    = counter("keyspace_hits_total", "Reads that found their key.", "tenant")
	misses  = counter("keyspace_misses_total", "Reads that did not find their key.", "tenant")
	expired = counter("expired_keys_total", "Keys that expired.", "tenant")
	evicted = counter("evicted_keys_total", "Keys that were evicted.", "tenant")
)

func (s *Server) measureTenants(out samples) {
	connected := map[*tenant.Tenant]int64{}
	for _, client := range s.sessions.All() {
		connected[client.Profile().Tenant]++
	}
	for _, t := range s.sessions.Engine.Tenants.All() {
		out.add(clients, connected[t], t.Name)
		out.add(usedMemory, t.UsedMemory(), t.Name)
		out.add(memoryLimit, t.MaxMemory(), t.Name)
		out.add(throttled, t.Throttle.Waits(), t.Name)
		out.add(timers, int64(t.Timers.View().Len()), t.Name)
		moves := s.sessions.Engine.Cluster.Moves(t)
		out.add(tenantPartitions, int64(moves.Partitions), t.Name)
		out.add(shardsToMove, int64(moves.ShardsLeft), t.Name)
		out.add(movedBytes, moves.CopiedBytes, t.Name)
		measureTraffic(out, t)
		measureKeys(out, t, s.sessions.Engine.Settings().Databases)
	}
}

func measureTraffic(out samples, t *tenant.Tenant) {
	totals := t.Stats.Sum()
	out.add(received, totals.BytesIn, t.Name)
	out.add(sent, totals.BytesOut, t.Name)
	out.add(crossPartition, totals.CrossPartition, t.Name)
	out.add(cutOff, totals.CutOff, t.Name)
	for name, stats := range totals.Commands {
		out.add(commandCalls, stats.Calls, t.Name, name)
	}
	if len(totals.Commands) > 0 { // an idle tenant's empty buckets would double its series
		out <- latencyHistogram(t.Name, totals)
	}

	// A script can make up a code that is not UTF-8, as a label must be.
	byCode := map[string]int64{}
	for code, n := range totals.Errors {
		byCode[strings.ToValidUTF8(code, "\uFFFD")] += n
	}
	for code, n := range byCode {
		out.add(errorReplies, n, t.Name, code)
	}
}

// latencyHistogram has a bucket for each power of 4 from 1 µs to 17 s.
func latencyHistogram(name string, totals tenant.Totals) prometheus.Metric {
	const lastBucket = 24
	var (
		calls   uint64
		took    time.Duration
		buckets = map[float64]uint64{}
	)
	for bucket := range tenant.LatencyBuckets {
		for _, stats := range totals.Commands {
			calls += uint64(stats.Latency[bucket])
		}
		if bucket%2 == 0 && bucket <= lastBucket {
			buckets[float64(int(1)<<bucket)/1e6] = calls
		}
	}
	for _, stats := range totals.Commands {
		took += stats.Time
	}
	return prometheus.MustNewConstHistogram(commandTime, calls, took.Seconds(), buckets, name)
}

// measureKeys needs the tenant's locks. It gives up on a tenant whose script holds them, so the scrape goes on.
func measureKeys(out samples, t *tenant.Tenant, databases int) {
	ctx, cancel := context.WithTimeout(context.Background(), 50*time.Millisecond)
	defer cancel()
	tx := t.Store.NewTx(tenant.Background{})
	if tx.Lock(store.AllShards, ctx.Done()) != nil {
		return
	}
	counts, size := t.Counts(tx), 0
	for db := range databases {
		size += tx.Size(db).Keys
	}
	tx.Unlock()
	out.add(keys, int64(size), t.Name)
	out.add(hits, counts.Hits, t.Name)
	out.add(misses, counts.Misses, t.Name)
	out.add(expired, counts.Expired, t.Name)
	out.add(evicted, counts.Evicted, t.Name)
}
