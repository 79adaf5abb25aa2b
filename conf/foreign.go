package conf

import (
	"errors"
	"slices"
	"strings"
)

// This file is the settings of Redis and Valkey that Gridis lacks, as a file or a flag may give them.

// A refusal is a setting that Gridis cannot honour, and that affects safety or data.
type refusal struct {
	names    string
	harmless string // the one value that asks for nothing, if there is one
	reason   string
}

var refusals = []refusal{
	{"min-replicas-to-write min-slaves-to-write", "0", "Gridis does not wait for Redis replicas; a cluster commits each write on a majority"},
	{"cluster-enabled", "no", "Gridis cannot join a Redis Cluster; cluster-init and cluster-join make one of its own"},
	{"sentinel", "", "Gridis monitors no other server; every member answers clients of Sentinel with no setting"},
	{"rename-command", "", "Gridis cannot rename a command; deny it with an ACL rule, as in -flushall"},
	{"loadmodule", "", "Gridis loads no modules"},
	{"import-mode", "no", "Gridis always expires and evicts keys"},
	{"tls-key-file-pass", "", "Gridis reads only a key that is not encrypted"},
	{"tls-ciphers tls-ciphersuites", "", "Gridis offers Go's default ciphers; tls-protocols limits the versions"},
	{"tls-auth-clients-user", "off", "Gridis does not log a client in by its certificate"},
	{"tls-cluster", "no", "members of a Gridis cluster secure their links with cluster-secret"},
	{"unixsocketgroup", "", "Gridis does not change the socket's group; run it in that group"},
	{"rdma-port", "0", "Gridis does not listen on RDMA"},
}

// internals tune what Gridis lacks, or matter only beside a setting that it refuses.
var internals = strings.Fields(`
	active-defrag-cycle-max active-defrag-cycle-min active-defrag-cycle-us active-defrag-ignore-bytes
	active-defrag-max-scan-fields active-defrag-threshold-lower active-defrag-threshold-upper active-expire-effort
	always-show-logo aof-disable-auto-gc aof-load-corrupt-tail-max-size aof-load-truncated aof-rewrite-cpulist
	aof-rewrite-incremental-fsync aof-timestamp-enabled aof-use-rdb-preamble aof_rewrite_cpulist
	array-slice-size array-sparse-kmax array-sparse-kmin availability-zone
	bgsave-cpulist bgsave_cpulist bind-source-addr bio-cpulist bio_cpulist
	cluster-allow-pubsubshard-when-down cluster-allow-reads-when-down cluster-allow-replica-migration
	cluster-announce-client-ipv4 cluster-announce-client-ipv6 cluster-announce-client-tls-port
	cluster-announce-human-nodename cluster-announce-tls-port cluster-blacklist-ttl cluster-compatibility-sample-ratio
	cluster-config-file cluster-config-save-behavior cluster-databases cluster-link-sendbuf-limit
	cluster-manual-failover-timeout cluster-migration-barrier cluster-node-timeout cluster-preferred-endpoint-type
	cluster-replica-no-failover cluster-replica-validity-factor cluster-require-full-coverage cluster-slave-no-failover
	cluster-slave-validity-factor cluster-slot-migration-handoff-max-lag-bytes cluster-slot-migration-log-max-len
	cluster-slot-migration-write-pause-timeout cluster-slot-stats-enabled
	commandlog-large-reply-max-len commandlog-large-request-max-len
	commandlog-reply-larger-than commandlog-request-larger-than
	crash-log-enabled crash-memcheck-enabled daemonize disable-thp dual-channel-replication-enabled
	enable-debug-command enable-module-command enable-protected-configs events-per-io-thread
	extended-redis-compatibility hash-seed hide-user-data-from-log ignore-warnings io-threads io-threads-do-reads
	jemalloc-bg-thread key-memory-histograms latency-tracking latency-tracking-info-percentiles
	list-max-ziplist-entries list-max-ziplist-value locale-collate log-timestamp-format lookahead lua-replicate-commands
	max-new-connections-per-cycle max-new-tls-connections-per-cycle
	min-replicas-max-lag min-slaves-max-lag mptcp no-appendfsync-on-rewrite oom-score-adj oom-score-adj-values
	pidfile prefetch-batch-max-size proc-title-template propagation-error-behavior
	rdb-del-sync-files rdb-save-incremental-fsync rdb-version-check rdbchecksum rdbcompression
	rdma-bind rdma-completion-vector rdma-rx-size
	repl-disable-tcp-nodelay repl-diskless-load repl-diskless-sync
	repl-diskless-sync-delay repl-diskless-sync-max-replicas repl-mptcp
	replica-announce-ip replica-announce-port replica-announced replica-full-sync-buffer-limit
	replica-ignore-disk-write-errors replica-ignore-maxmemory replica-lazy-flush replica-priority replica-read-only
	replica-serve-stale-data sanitize-dump-payload server-cpulist server_cpulist set-proc-title
	shutdown-on-sigint shutdown-on-sigterm shutdown-timeout slave-announce-ip slave-announce-port slave-ignore-maxmemory
	slave-lazy-flush slave-priority slave-read-only slave-serve-stale-data slot-migration-max-failover-repl-bytes
	slowlog-entry-max-argc slowlog-entry-max-string-len socket-mark-id
	supervised syslog-enabled syslog-facility syslog-ident tcp-backlog
	tls-auto-reload-interval tls-client-key-file-pass tls-dh-params-file
	tls-prefer-server-ciphers tls-session-cache-size tls-session-cache-timeout tls-session-caching
	vset-force-single-threaded-execution`)

func refusalOf(name string) (refusal, bool) {
	for _, r := range refusals {
		if slices.Contains(strings.Fields(r.names), name) {
			return r, true
		}
	}
	return refusal{}, false
}

// isForeign needs a name in lower case.
func isForeign(name string) bool {
	_, refused := refusalOf(name)
	return refused || slices.Contains(internals, name)
}

// IsSetting reports whether a file or a flag may give a name, in any letter case.
func IsSetting(name string) bool {
	_, known := new(Settings).Lookup(name)
	return known || isForeign(strings.ToLower(name))
}

// WhyFixed says why CONFIG SET refuses a setting that only a file or a flag may name. It is nil for any other name.
func WhyFixed(name string) error {
	name = strings.ToLower(name)
	if r, refused := refusalOf(name); refused {
		return errors.New(r.reason)
	}
	if isForeign(name) {
		return ErrImmutable
	}
	return nil
}

// ErrImmutable is Redis's complaint about a setting that only the start takes.
var ErrImmutable = errors.New("can't set immutable config")

// give applies a line of a file or a flag, whose name is known or foreign, and in lower case.
func (s *Settings) give(name string, words []string) error {
	value := strings.Join(words, " ")
	if r, refused := refusalOf(name); refused && value != "" && !strings.EqualFold(value, r.harmless) {
		return errors.New(r.reason)
	}
	setting, known := s.Lookup(name)
	if setting.Help == "" && !slices.Contains(s.Unused, name) {
		s.Unused = append(s.Unused, name)
	}
	switch {
	case !known:
		return nil
	case len(words) > 1 && !setting.List:
		return errors.New("it takes one value; put quotes around one that has spaces")
	}
	s.DirGiven = s.DirGiven || name == "dir"
	if list, isList := setting.Value.(pathList); isList {
		for _, path := range words {
			_ = list.Set(path) // any text will do
		}
		return nil
	}
	return setting.Set(value)
}
