package instance

import (
	"errors"
	"strconv"
	"time"

	"gridis/conf"
	"gridis/pubsub"
	"gridis/pubsub/journal"
	"gridis/resp"
	"gridis/store"
	"gridis/tenant"
)

// Cluster is all the members, as commands see them. A single node is a cluster by itself, so nothing need ask whether there is one.
type Cluster interface {
	Clients
	Status() GridStatus
	// Led is the shards of a tenant that this member leads.
	Led(*tenant.Tenant) store.Shards
	// Leader is the member that is thought to lead a tenant's shard, or 0.
	Leader(t *tenant.Tenant, shard int) uint64
	// Moves is how far a tenant's shards are from where they belong.
	Moves(*tenant.Tenant) Moves
	// Copies tracks how many other members have the tenant's writes so far, for WAIT.
	Copies(*tenant.Tenant) Copies
	// Journals returns the set that holds one of a tenant's journals. complete says that this member has all of that
	// journal, not only the entries of the shards that it leads.
	Journals(t *tenant.Tenant, name string) (set *journal.Set, complete bool)

	// The next two are for commands that change definitions.

	// Remove has a member's replicas moved elsewhere, and then the member stopped.
	Remove(member uint64) error
	// ShareOperator stores the default user for all members, since its password may be only in this member's settings.
	ShareOperator(tx *store.Tx, operators *tenant.Tenant)

	name() string
	scriptSharer(*tenant.Tenant) func(source string)
	checkSettings(*conf.Settings) error
	// shareSettings replicates a CONFIG SET to the other members. pairs alternates names and values.
	shareSettings(tx *store.Tx, t *tenant.Tenant, pairs [][]byte)
}

// Clients acts on a tenant's connections to all the members. Each method waits for the members that are alive.
type Clients interface {
	// Pause and Unpause are tenant.Pause's Begin and End.
	Pause(t *tenant.Tenant, length time.Duration, everything bool) error
	Unpause(*tenant.Tenant) error
	// BeginBusy is tenant.Busy's Begin.
	BeginBusy(t *tenant.Tenant, reason error) (end func())
	// KillElsewhere closes the connections to other members that a filter picks, and counts them.
	KillElsewhere(*tenant.Tenant, tenant.ConnFilter) (killed int, err error)
}

// Moves is what a member knows of where a tenant's shards are, and of those that are moving.
type Moves struct {
	Partitions int // that hold some of its shards
	// ShardsLeft counts those that are not where its placement wants them, or are being copied to or from this member.
	ShardsLeft int
	// CopiedBytes is what this member has sent or received in moves, since it started.
	CopiedBytes int64
}

// Copies is the progress of replication.
type Copies struct {
	Count func() int
	// Watch has wake called once Count may have risen, unless stop comes first.
	Watch func(wake func()) (stop func())
}

// Member is what package cluster provides: the instance's log, and what it knows of the other members.
type Member interface {
	store.SharedLog
	Saver
	Clients
	// Self is the member's number, which is never 0.
	Self() uint64
	// Events has the journal of pubsub.MemberChannel.
	Events() *journal.Set
	// ShareScript tells the other members of a script that has come by EVAL.
	ShareScript(t *tenant.Tenant, source string)

	// These are as in Cluster.

	Status() GridStatus
	Led(*tenant.Tenant) store.Shards
	Leader(t *tenant.Tenant, shard int) uint64
	Copies(*tenant.Tenant) Copies
	Remove(member uint64) error
	Moves(*tenant.Tenant) Moves
}

// member is the Cluster of a Member.
type member struct{ Member }

func (m member) Journals(t *tenant.Tenant, name string) (set *journal.Set, complete bool) {
	if name == pubsub.MemberChannel {
		return m.Events(), true
	}
	return t.Journals, false
}

func (member) ShareOperator(tx *store.Tx, operators *tenant.Tenant) {
	operators.Users.Set(tx, tenant.DefaultName, operators.DefaultUser().Rights())
}

func (m member) name() string { return strconv.FormatUint(m.Self(), 10) }

func (m member) scriptSharer(t *tenant.Tenant) func(source string) {
	return func(source string) { m.ShareScript(t, source) }
}

func (member) checkSettings(s *conf.Settings) error {
	if !s.AppendOnly {
		return errSetting("appendonly", errors.New("a member of a cluster needs its log"))
	}
	return nil
}

func (member) shareSettings(tx *store.Tx, t *tenant.Tenant, pairs [][]byte) {
	sort, _ := t.Store.Sort(settingSort) // every tenant has it
	sort.Definitions.(*storedSettings).define(tx, pairs)
}

// ErrStandalone refuses a command that is only for a cluster of members.
const ErrStandalone resp.Error = "ERR this server is not in a cluster: start it with --cluster-init or --cluster-join"

// standalone is the Cluster of a single node.
type standalone struct{}

func (standalone) Status() GridStatus                { return GridStatus{Standalone: true, Healthy: true} }
func (standalone) Led(*tenant.Tenant) store.Shards   { return store.AllShards }
func (standalone) Leader(*tenant.Tenant, int) uint64 { return 0 }
func (standalone) Remove(uint64) error               { return ErrStandalone }

func (standalone) Pause(t *tenant.Tenant, length time.Duration, everything bool) error {
	t.Pause.Begin(length, everything)
	return nil
}

func (standalone) Unpause(t *tenant.Tenant) error {
	t.Pause.End()
	return nil
}

func (standalone) BeginBusy(t *tenant.Tenant, reason error) (end func()) { return t.Busy.Begin(reason) }

func (standalone) KillElsewhere(*tenant.Tenant, tenant.ConnFilter) (killed int, err error) {
	return 0, nil
}

func (standalone) Copies(*tenant.Tenant) Copies {
	return Copies{Count: func() int { return 0 }, Watch: func(func()) (stop func()) { return func() {} }}
}

func (standalone) Journals(t *tenant.Tenant, _ string) (set *journal.Set, complete bool) {
	return t.Journals, true
}

func (standalone) Moves(*tenant.Tenant) Moves { return Moves{Partitions: 1} }

func (standalone) ShareOperator(*store.Tx, *tenant.Tenant)           {}
func (standalone) name() string                                      { return "standalone" }
func (standalone) scriptSharer(*tenant.Tenant) func(source string)   { return nil }
func (standalone) checkSettings(*conf.Settings) error                { return nil }
func (standalone) shareSettings(*store.Tx, *tenant.Tenant, [][]byte) {}
