package server

import (
	"fmt"
	"maps"
	"os"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"

	"gridis/command"
	"gridis/instance"
	"gridis/pubsub"
	"gridis/replication"
	"gridis/session"
	"gridis/store"
	"gridis/tenant/acl"
)

var sections = []struct {
	title     string
	byDefault bool
	write     func(*report)
}{
	{"Server", true, (*report).server},
	{"Clients", true, (*report).clients},
	{"Memory", true, (*report).memory},
	{"Persistence", true, (*report).persistence},
	{"Stats", true, (*report).stats},
	{"Replication", true, (*report).replication},
	{"CPU", true, (*report).cpu},
	{"Hotkeys", false, (*report).hotKeys},
	{"Modules", true, (*report).modules},
	{"Commandstats", false, (*report).commands},
	{"Errorstats", true, (*report).errors},
	{"Latencystats", false, (*report).latencies},
	{"Cluster", true, func(r *report) { r.flag("cluster_enabled", r.Caller.Direct) }},
	{"Grid", true, (*report).grid},
	{"Keyspace", true, (*report).keyspace},
}

func info(c *command.Call) error {
	asked := func(name string) bool {
		return slices.ContainsFunc(c.Args, func(arg []byte) bool { return command.Is(arg, name) })
	}
	r := report{Call: c, totals: c.Tenant.Stats.Sum()}
	shown := func(title string, byDefault bool) bool {
		return asked(title) || asked("all") || asked("everything") || byDefault && (len(c.Args) == 0 || asked("default"))
	}
	if shown("keyspace", true) {
		r.sizes = gatherSizes(c)
	}
	if shown("replication", true) {
		r.replicas = replication.StatusOf(c)
	}
	return c.Locked(store.AllShards, func() error {
		if r.sizes == nil {
			r.sizes = ownSizes(c)
		}
		for _, section := range sections {
			if shown(section.title, section.byDefault) {
				if r.text.Len() > 0 {
					r.text.WriteString("\r\n")
				}
				r.text.WriteString("# " + section.title + "\r\n")
				section.write(&r)
			}
		}
		c.Reply.Verbatim("txt", r.text.String())
		return nil
	})
}

func (r *report) server() {
	uptime := time.Since(r.Instance.Started)
	r.line("redis_version", instance.RedisVersion)
	r.line("gridis_version", r.Instance.Version)
	r.line("redis_mode", r.Caller.Mode())
	r.line("tenant", r.Tenant.Name)
	r.line("os", runtime.GOOS+" "+runtime.GOARCH)
	r.count("arch_bits", strconv.IntSize)
	r.line("run_id", r.Instance.RunID)
	r.count("tcp_port", r.Instance.Settings().Port)
	r.number("server_time_usec", time.Now().UnixMicro())
	r.number("uptime_in_seconds", int64(uptime/time.Second))
	r.number("uptime_in_days", int64(uptime/(24*time.Hour)))
	if r.Tenant.IsDefault() {
		r.count("process_id", os.Getpid())
		r.line("go_version", runtime.Version())
		r.count("goroutines", runtime.NumGoroutine())
	}
}

func (r *report) clients() {
	peers := session.Peers(r.Call)
	var blocked, subscribed, watching, largestInput, largestOutput int
	for _, cl := range peers {
		p := cl.Profile()
		if p.Blocked {
			blocked++
		}
		if p.Subscribed() {
			subscribed++
		}
		watching += min(p.Watched, 1)
		largestInput, largestOutput = max(largestInput, p.UnparsedBytes), max(largestOutput, cl.Unsent())
	}
	r.count("connected_clients", len(peers))
	r.count("maxclients", r.Instance.SettingsOf(r.Tenant).MaxClients)
	r.count("client_recent_max_input_buffer", largestInput)
	r.count("client_recent_max_output_buffer", largestOutput)
	r.count("blocked_clients", blocked)
	r.number("clients_in_timeout_table", r.Tenant.Waiters.Timed.Load())
	r.count("tracking_clients", r.Tenant.Tracking.Size().Trackers)
	r.count("pubsub_clients", subscribed)
	r.count("watching_clients", watching)
	r.count("total_watched_keys", r.Tenant.Watches.Keys())
	r.count("total_blocking_keys", r.Tenant.Waiters.Keys())
	r.count("total_blocking_keys_on_nokey", r.Tenant.Waiters.KeysAwaitingAnyChange())
}

func (r *report) stats() {
	for _, cl := range session.Peers(r.Call) {
		cl.CountOutbox(r.Tenant)
	}
	totals, counts, tracked := r.Tenant.Stats.Sum(), r.Tenant.Counts(r.Tx), r.Tenant.Tracking.Size()
	var calls, errors int64
	for _, stats := range totals.Commands {
		calls += stats.Calls
	}
	for _, n := range totals.Errors {
		errors += n
	}
	r.number("total_connections_received", totals.Connections)
	r.number("rejected_connections", totals.Rejected)
	r.number("total_commands_processed", calls)
	r.number("instantaneous_ops_per_sec", r.Tenant.Stats.CallsIn(r.Tx.Now()/1000-1))
	r.number("evicted_scripts", r.Tenant.Lua.Scripts.Evicted())
	r.number("total_net_input_bytes", totals.BytesIn)
	r.number("total_net_output_bytes", totals.BytesOut)
	r.number("total_net_repl_input_bytes", totals.Replication.BytesIn)
	r.number("total_net_repl_output_bytes", totals.Replication.BytesOut)
	r.number("total_reads_processed", totals.Reads)
	r.number("total_writes_processed", totals.Writes)
	r.number("sync_full", totals.Replication.FullSyncs)
	r.number("sync_partial_ok", totals.Replication.Resumed)
	r.number("sync_partial_err", totals.Replication.NotResumed)
	r.number("expire_cycle_cpu_milliseconds", totals.Expiring.Milliseconds())
	r.number("expired_subkeys", counts.ExpiredElements)
	r.number("expired_keys", counts.Expired)
	r.number("evicted_keys", counts.Evicted)
	r.number("total_eviction_exceeded_time", totals.OverLimit.Milliseconds())
	r.number("current_eviction_exceeded_time", r.Tenant.OverLimitFor().Milliseconds())
	r.number("keyspace_hits", counts.Hits)
	r.number("keyspace_misses", counts.Misses)
	r.count("migrate_cached_sockets", 0) // MIGRATE keeps none
	r.count("pubsub_channels", len(r.Caller.Census().Names(pubsub.Channel)))
	r.count("pubsub_patterns", len(r.Caller.Census().Names(pubsub.Pattern)))
	r.count("pubsubshard_channels", len(r.Caller.Census().Names(pubsub.ShardChannel)))
	r.count("tracking_total_keys", tracked.Keys)
	r.count("tracking_total_items", tracked.Items)
	r.count("tracking_total_prefixes", tracked.Prefixes)
	r.number("total_error_replies", errors)
	r.number("evicted_clients", totals.EvictedClients)
	r.number("client_query_buffer_limit_disconnections", totals.Oversized)
	r.number("client_output_buffer_limit_disconnections", totals.CutOff)
	r.number("active_defrag_hits", r.Tenant.Store.Relocations.Moved.Load())
	r.number("active_defrag_misses", r.Tenant.Store.Relocations.Stayed.Load())
	r.loops()
	denials := &r.Tenant.Users.Log
	r.number("acl_access_denied_auth", denials.Total(acl.DeniedLogin))
	r.number("acl_access_denied_cmd", denials.Total(acl.DeniedCommand))
	r.number("acl_access_denied_key", denials.Total(acl.DeniedKey))
	r.number("acl_access_denied_channel", denials.Total(acl.DeniedChannel))
}

// loops are shared by all tenants, so only operators hear of them.
func (r *report) loops() {
	work := r.Instance.LoopWork.Load()
	if work == nil || !r.Tenant.IsDefault() {
		return
	}
	if polls, busy := (*work)(); polls > 0 {
		r.number("eventloop_cycles", polls)
		r.number("eventloop_duration_sum", busy.Microseconds())
	}
}

func (r *report) commands() {
	for _, name := range slices.Sorted(maps.Keys(r.totals.Commands)) {
		stats := r.totals.Commands[name]
		r.line("cmdstat_"+name, fmt.Sprintf("calls=%d,usec=%d,usec_per_call=%.2f,rejected_calls=%d,failed_calls=%d",
			stats.Calls, stats.Time.Microseconds(), float64(stats.Time)/1e3/float64(max(stats.Calls, 1)), stats.Rejected, stats.Failed))
	}
}

func (r *report) errors() {
	for _, code := range slices.Sorted(maps.Keys(r.totals.Errors)) {
		r.line("errorstat_"+strings.Map(safeInName, code), fmt.Sprintf("count=%d", r.totals.Errors[code]))
	}
}

// safeInName keeps an error code, which a script may have made up, from breaking its line.
func safeInName(r rune) rune {
	if r <= ' ' || r == ':' || r == '#' {
		return '_'
	}
	return r
}

func (r *report) latencies() {
	for _, name := range slices.Sorted(maps.Keys(r.totals.Commands)) {
		if stats := r.totals.Commands[name]; stats.Calls > 0 {
			r.line("latency_percentiles_usec_"+name, fmt.Sprintf("p50=%d.000,p99=%d.000,p99.9=%d.000",
				stats.Quantile(0.5).Microseconds(), stats.Quantile(0.99).Microseconds(), stats.Quantile(0.999).Microseconds()))
		}
	}
}

func (r *report) modules() {
	for _, m := range r.Table.Modules() {
		r.line("module", fmt.Sprintf("name=%s,ver=%d,api=1,filters=0,usedby=[],using=[],options=[]", m.Name, m.Version))
	}
}

func (r *report) keyspace() {
	for db, size := range r.sizes {
		if size.Keys > 0 {
			r.line("db"+strconv.Itoa(db), fmt.Sprintf("keys=%d,expires=%d,avg_ttl=%d,subexpiry=%d",
				size.Keys, size.Expiring, size.MeanTTLMillis, size.ExpiringFields))
		}
	}
}
