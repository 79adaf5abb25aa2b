// Package conf declares every setting once. Flags, redis.conf files, help and CONFIG derive from that.
package conf

import (
	"math"
	"slices"
)

// Settings is a value for every setting. Once shared it is never changed: a
// change makes a copy.
type Settings struct {
	Port          int
	Bind          string
	Dir           string
	Import        []string
	RequirePass   string
	ProtectedMode bool
	Databases     int
	EventLoops    int

	Save                         SaveRules
	AppendOnly                   bool
	AppendSync                   string
	CompactBytes, CompactPercent int
	StopOnSaveError              bool
	AcceptLogLoss                bool

	DumpName, AOFName, AOFDirName string

	Logging
	Network
	Admin
	Cluster
	Replication

	MaxMemory    int
	ClientMemory Portion
	Policy       string

	Users        []string // lines of an ACL file
	ACLFile      string
	ACLChannels  string
	ACLLogLength int

	MaxBulkBytes int
	OutputLimits OutputLimits

	ExampleBytes, ExampleDepth int
	QueryResults               int

	KeyspaceEvents      string
	SlowlogMicroseconds int
	SlowlogLength       int
	LatencyMilliseconds int
	TrackingKeys        int

	TimerHistory, TimerCatchUp, TimerGraceMillis int
	TimerJournalBytes, EventValueBytes           int

	HashFields, HashValueBytes           int
	SetIntegers                          int
	SetMembers, SetValueBytes            int
	SortedSetMembers, SortedValueBytes   int
	ListSize                             int
	StreamChunkEntries, StreamChunkBytes int
	StreamTokens, StreamTokenSeconds     int
	SparseHyperLogLogBytes               int

	BusyMilliseconds                          int
	ScriptMilliseconds, ProcessorMilliseconds int
	ScriptMemoryBytes, ScriptBudgetBytes      int
	ScriptSourceBytes                         int
	ScriptNesting, ScriptReplyDepth           int
	ProcessorResults                          int

	// File is the absolute path of the redis.conf that was read, if any.
	File string
	// ProcessBytes is the most memory that the system lets the process have, or 0 if that is not known.
	ProcessBytes int
	// DirGiven says that Dir is not just the default.
	DirGiven bool
	// Unused names the settings given that have no effect.
	Unused []string

	ignored  map[string]string
	launched *Settings // as the file and the flags gave them
}

const (
	unbounded = math.MaxInt
	policies  = "volatile-lru volatile-lfu volatile-lrm volatile-random volatile-ttl allkeys-lru allkeys-lfu allkeys-lrm allkeys-random noeviction"
)

// All lists the settings, bound to s.
func (s *Settings) All() []Setting {
	return slices.Concat([]Setting{
		{Name: "port", Scope: Startup, Default: "6379", Value: integer{&s.Port, 0, 65535},
			Help: "TCP port; 0 is none if there is a tls-port or unixsocket, and otherwise picks a free one"},
		{Name: "bind", Scope: Startup, Default: "127.0.0.1", List: true, Value: text{&s.Bind},
			Help: "addresses to listen on; * is all of them, and a leading - makes one optional"},
		{Name: "dir", Scope: Startup, Default: "./gridis-data", Value: text{&s.Dir},
			Help: "the data directory"},
		{Name: "import", Scope: Startup, List: true, Cumulative: true, Unwritten: true, Value: pathList{&s.Import},
			Help: "RDB files of Redis or Valkey, to load into a server that has no data yet; each use adds to them"},
		{Name: "dbfilename", Scope: Startup, Default: "dump.rdb", Value: text{&s.DumpName},
			Help: "an RDB file that is imported if it lies in a new data directory"},
		{Name: "appendfilename", Scope: Startup, Default: "appendonly.aof", Value: text{&s.AOFName},
			Help: "Redis's log, which in a new data directory stops the start"},
		{Name: "appenddirname", Scope: Startup, Default: "appendonlydir", Value: text{&s.AOFDirName},
			Help: "the same, for Redis 7 and later"},
		{Name: "requirepass", Secret: true, Value: text{&s.RequirePass},
			Help: "the operator's password"},
		{Name: "protected-mode", Default: "yes", Value: yesNo{&s.ProtectedMode},
			Help: "with no password, serve only clients on this machine"},
		{Name: "databases", Scope: Startup, Default: "16", Value: integer{&s.Databases, 1, 1 << 16},
			Help: "databases per tenant"},
		{Name: "event-loops", Scope: Startup, Default: "-1", Value: integer{&s.EventLoops, -1, 1024},
			Help: "the most epoll loops, on Linux, of which only as many are used as pay; -1 is one per core, and 0 gives each connection a goroutine instead"},

		{Name: "maxmemory", Scope: Quota, Default: "0", Value: size{&s.MaxMemory, 0, unbounded},
			Help: "most bytes that all tenants together may hold; 0 is as many as fit in the cgroup's limit, if there is one"},
		{Name: "maxmemory-clients", Default: "0", Value: &s.ClientMemory,
			Help: "most bytes that all clients together may hold, or a percentage of maxmemory; 0 is an eighth of maxmemory and 16mb, and the room that data leaves"},
		{Name: "maxmemory-policy", Scope: PerTenant, Default: "noeviction", Value: oneOf{&s.Policy, policies},
			Help: "which keys to evict at the limit: " + policies},

		{Name: "user", Scope: Startup, Secret: true, List: true, Unwritten: true, Value: userLines{&s.Users},
			Help: "a user of the default tenant: its name, then its ACL rules; give it once for each user"},
		{Name: "aclfile", Scope: Startup, Value: text{&s.ACLFile},
			Help: "a file of the default tenant's users; a relative path starts from dir"},
		{Name: "acl-pubsub-default", Scope: PerTenant, Default: "resetchannels", Value: oneOf{&s.ACLChannels, "allchannels resetchannels"},
			Help: "the channels that a new user starts with: allchannels, or resetchannels for none"},
		{Name: "acllog-max-len", Scope: PerTenant, Default: "128", Value: integer{&s.ACLLogLength, 0, 10_000},
			Help: "entries that ACL LOG keeps"},

		{Name: "appendonly", Default: "yes", Value: yesNo{&s.AppendOnly},
			Help: "whether to keep a log of writes"},
		{Name: "appendfsync", Default: "everysec", Value: oneOf{&s.AppendSync, "everysec always no"},
			Help: "when the log is made to survive a power cut: always, everysec or no"},
		{Name: "auto-aof-rewrite-min-size", Default: "64mb", Value: size{&s.CompactBytes, 0, unbounded},
			Help: "the shortest log that a snapshot is taken to replace"},
		{Name: "auto-aof-rewrite-percentage", Default: "100", Value: integer{&s.CompactPercent, 0, math.MaxInt32},
			Help: "the same, as a percentage of the last snapshot; 0 is never"},
		{Name: "save", Default: "3600 1 300 100 60 10000", List: true, Value: &s.Save,
			Help: `with no log, take a snapshot after these seconds and changes; "" is never`},
		{Name: "stop-writes-on-bgsave-error", Default: "yes", Value: yesNo{&s.StopOnSaveError},
			Help: "with no log, whether to refuse writes while snapshots fail"},
		{Name: "accept-log-loss", Scope: Startup, Default: "no", Switch: true, Unwritten: true, Value: yesNo{&s.AcceptLogLoss},
			Help: "for one start: give up the log from where it is missing or damaged, as when restoring a copy of the snapshot"},

		{Name: "proto-max-bulk-len", Default: "512mb", Value: size{&s.MaxBulkBytes, 1 << 20, 512 << 20},
			Help: "the longest argument, and the longest string"},
		{Name: "client-output-buffer-limit", List: true, Cumulative: true, Value: &s.OutputLimits,
			Default: "normal 256mb 0 0 replica 256mb 64mb 60 pubsub 32mb 8mb 60",
			Help:    "unread output at which a client is cut off: class, hard limit, soft limit, its seconds"},

		{Name: "query-max-example-size", Default: "1mb", Value: size{&s.ExampleBytes, 1, 512 << 20},
			Help: "the longest example"},
		{Name: "query-max-example-depth", Default: "32", Value: integer{&s.ExampleDepth, 1, 1000},
			Help: "levels of objects and arrays in an example"},
		{Name: "query-max-results", Default: "1000000", Value: integer{&s.QueryResults, 1, math.MaxInt32},
			Help: "most entries in a query's reply, and most groups or distinct values in an aggregate"},

		{Name: "notify-keyspace-events", Scope: PerTenant, Value: eventClasses{&s.KeyspaceEvents},
			Help: "which keyspace notifications to publish, as Redis's letters"},
		{Name: "slowlog-log-slower-than", Alias: "commandlog-execution-slower-than", Scope: PerTenant, Default: "10000", Value: integer{&s.SlowlogMicroseconds, -1, unbounded},
			Help: "microseconds from which a command goes in SLOWLOG; -1 is never"},
		{Name: "slowlog-max-len", Alias: "commandlog-slow-execution-max-len", Scope: PerTenant, Default: "128", Value: integer{&s.SlowlogLength, 0, unbounded},
			Help: "entries that SLOWLOG keeps"},
		{Name: "latency-monitor-threshold", Scope: PerTenant, Default: "0", Value: integer{&s.LatencyMilliseconds, 0, unbounded},
			Help: "milliseconds from which a command goes in LATENCY; 0 is never"},
		{Name: "tracking-table-max-keys", Scope: PerTenant, Default: "1000000", Value: integer{&s.TrackingKeys, 0, unbounded},
			Help: "keys that CLIENT TRACKING remembers before it invalidates some; 0 is no limit"},

		{Name: "busy-reply-threshold", Alias: "lua-time-limit", Scope: PerTenant, Default: "5000", Value: integer{&s.BusyMilliseconds, 0, unbounded},
			Help: "milliseconds of a script after which other commands get BUSY instead of waiting; 0 is never"},
		{Name: "script-max-time", Default: "60000", Value: integer{&s.ScriptMilliseconds, 1, unbounded},
			Help: "milliseconds after which a script, function or INVOKE.ATOMIC is stopped and rolled back"},
		{Name: "processor-max-time", Default: "1000", Value: integer{&s.ProcessorMilliseconds, 1, unbounded},
			Help: "the same for a processor's run on one entry"},
		{Name: "script-max-memory", Default: "256mb", Value: size{&s.ScriptMemoryBytes, 1 << 20, unbounded},
			Help: "most memory for each of a run's values, its changes and its reply"},
		{Name: "script-memory-budget", Default: "1gb", Value: size{&s.ScriptBudgetBytes, 1 << 20, unbounded},
			Help: "most memory for the values of all runs together"},
		{Name: "script-max-source-size", Default: "1mb", Value: size{&s.ScriptSourceBytes, 1, 512 << 20},
			Help: "the longest script, library or processor"},
		{Name: "script-max-nesting", Default: "200", Value: integer{&s.ScriptNesting, 10, 200},
			Help: "levels of blocks and expressions in Lua source"},
		{Name: "script-max-reply-depth", Default: "1000", Value: integer{&s.ScriptReplyDepth, 1, 10000},
			Help: "levels of tables in a run's result"},
		{Name: "processor-max-results", Default: "100000", Value: integer{&s.ProcessorResults, 0, unbounded},
			Help: "most results, and most errors, that INVOKE.KEYS or INVOKE.ALL lists"},

		{Name: "timer-history-length", Scope: PerTenant, Default: "10", Value: integer{&s.TimerHistory, 1, 100},
			Help: "runs of each timer that TIMER.HISTORY keeps"},
		{Name: "timer-max-catch-up", Scope: PerTenant, Default: "10000", Value: integer{&s.TimerCatchUp, 1, math.MaxUint16},
			Help: "most missed runs that MISSED ALL makes up"},
		{Name: "timer-grace-time", Scope: PerTenant, Default: "1000", Value: integer{&s.TimerGraceMillis, 1, math.MaxInt32},
			Help: "milliseconds late from which MISSED SKIP drops a run"},
		{Name: "timer-journal-size", Scope: PerTenant, Default: "1mb", Value: size{&s.TimerJournalBytes, 1 << 10, 1 << 30},
			Help: "timers' events kept for EVENTS.READ"},
		{Name: "event-max-value-size", Scope: PerTenant, Default: "64kb", Value: size{&s.EventValueBytes, 1, 16 << 20},
			Help: "the largest old, new or result that an event shows"},

		{Name: "hash-max-listpack-entries", Alias: "hash-max-ziplist-entries", Scope: PerTenant, Default: "512",
			Value: integer{&s.HashFields, 0, unbounded}, Help: "most fields in a packed hash"},
		{Name: "hash-max-listpack-value", Alias: "hash-max-ziplist-value", Scope: PerTenant, Default: "64",
			Value: size{&s.HashValueBytes, 0, unbounded}, Help: "longest field or value in a packed hash"},
		{Name: "set-max-intset-entries", Scope: PerTenant, Default: "512",
			Value: integer{&s.SetIntegers, 0, unbounded}, Help: "most members in a packed set of integers"},
		{Name: "set-max-listpack-entries", Scope: PerTenant, Default: "128",
			Value: integer{&s.SetMembers, 0, unbounded}, Help: "most members in any other packed set"},
		{Name: "set-max-listpack-value", Scope: PerTenant, Default: "64",
			Value: size{&s.SetValueBytes, 0, unbounded}, Help: "longest member in a packed set"},
		{Name: "zset-max-listpack-entries", Alias: "zset-max-ziplist-entries", Scope: PerTenant, Default: "128",
			Value: integer{&s.SortedSetMembers, 0, unbounded}, Help: "most members in a packed sorted set"},
		{Name: "zset-max-listpack-value", Alias: "zset-max-ziplist-value", Scope: PerTenant, Default: "64",
			Value: size{&s.SortedValueBytes, 0, unbounded}, Help: "longest member in a packed sorted set"},
		{Name: "list-max-listpack-size", Alias: "list-max-ziplist-size", Scope: PerTenant, Default: "-2",
			Value: integer{&s.ListSize, math.MinInt32, math.MaxInt32}, Help: "most elements in a packed list, or -1 to -5 for 4 KB to 64 KB"},
		{Name: "stream-node-max-entries", Scope: PerTenant, Default: "100",
			Value: integer{&s.StreamChunkEntries, 0, unbounded}, Help: "most entries in a chunk of a stream"},
		{Name: "stream-node-max-bytes", Scope: PerTenant, Default: "4096",
			Value: size{&s.StreamChunkBytes, 0, unbounded}, Help: "most bytes in a chunk of a stream"},
		{Name: "stream-idmp-duration", Scope: PerTenant, Default: "100",
			Value: integer{&s.StreamTokenSeconds, 1, 86400}, Help: "seconds for which a stream remembers an XADD IDMP, unless XCFGSET has said"},
		{Name: "stream-idmp-maxsize", Scope: PerTenant, Default: "100",
			Value: integer{&s.StreamTokens, 1, 10000}, Help: "most of those that it remembers for one producer"},
		{Name: "hll-sparse-max-bytes", Scope: PerTenant, Default: "3000",
			Value: size{&s.SparseHyperLogLogBytes, 0, unbounded}, Help: "largest sparse HyperLogLog"},
	}, s.Logging.settings(), s.Network.settings(), s.Admin.settings(), s.Cluster.settings(), s.Replication.settings(), s.ignoredSettings())
}
