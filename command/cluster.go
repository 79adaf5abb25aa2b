package command

import (
	"gridis/persist"
	"gridis/pubsub/journal"
	"gridis/resp"
	"gridis/store"
	"gridis/tenant"
)

// Cluster is the other members, as the pipeline sees them. A member is named by its number, which is never 0.
type Cluster interface {
	store.SharedLog
	Saver
	Self() uint64
	// Others lists the members but this one. The slice must not be changed.
	Others() []uint64
	// Led is the shards of a tenant that this member leads.
	Led(*tenant.Tenant) store.Shards
	// Leader is the member that is thought to lead a tenant's shard, and Definer the one that changes definitions. 0 is none.
	Leader(t *tenant.Tenant, shard int) uint64
	Definer() uint64
	// Open starts a stream to a member's Engine.Accept, or returns nil while there is no link to it.
	Open(member uint64, r Receiver) Stream

	// Hold keeps shards from being handed to another member until release. It fails with tenant.ErrStandby.
	Hold(t *tenant.Tenant, shards store.Shards) (release func(), err error)
	// HoldRun is Hold for the home of a timer that runs in several transactions. Its command may still Hold.
	HoldRun(t *tenant.Tenant, home store.Shards) (release func(), err error)
	// Define runs work, and returns once the definitions, as that leaves them, hold in every
	// partition. Unless this member is the Definer, it runs nothing and returns tenant.ErrStandby.
	Define(work func()) error
	// Generation is higher than that of the definitions under which anything has been written so far.
	Generation() uint64
	// ShareScript tells the other members of a script that has come by EVAL.
	ShareScript(t *tenant.Tenant, source string)

	Status() GridStatus
	// Remove has a member's replicas moved elsewhere, and then the member stopped. It is for within Define.
	Remove(member uint64) error
	// Copies returns how many followers have the tenant's committed writes, once that is wanted or giveUp reports true.
	Copies(t *tenant.Tenant, wanted int, giveUp func() bool) int
	// Events has the journal of pubsub.MemberChannel.
	Events() *journal.Set
}

// Saver is what keeps a server's files.
type Saver interface {
	// Save asks for a snapshot that has all the writes so far, and returns its outcome.
	Save() *store.Commit
	Saves() persist.Status
	// Trouble is nil while all is well.
	Trouble() *persist.Trouble
}

// Stream carries messages in order. It is safe for concurrent use, and never waits.
type Stream interface {
	// Send reports false if the message has surely not been sent.
	Send(message []byte) bool
	// Backlog is the bytes that a message would have to wait behind, of any stream.
	Backlog() int
	Close()
}

// Receiver hears a Stream's other end. Its methods are called in order, and must not wait.
type Receiver interface {
	Receive(message []byte)
	Closed()
}

// GridStatus is the cluster as one member sees it.
type GridStatus struct {
	Cluster string
	// Healthy says that every partition can be written.
	Healthy bool
	// Hung says that this member leads a group that has been stuck for so long that only a restart is likely to help.
	Hung       bool
	Moving     int // replicas and leaderships that are not yet where they belong
	Members    []MemberStatus
	Partitions []PartitionStatus
}

// MemberStatus describes a member.
type MemberStatus struct {
	ID                                  uint64
	Name                                string
	Address, PeerAddress, ClientAddress string
	State                               string
	Self                                bool
	Replicas, Leads                     int
}

// PartitionStatus describes a partition, as its leader last did.
type PartitionStatus struct {
	Leader, Term    uint64
	Replicas        []uint64 // members
	Moving          int
	Keys            int64
	Commit, Applied uint64
	Stuck           bool // it has a leader, but requests get no answer
}

// Errors that only a cluster gives.
const (
	// ErrClusterDown says that a command has certainly not run.
	ErrClusterDown resp.Error = "CLUSTERDOWN no leader was found for the data in time, and the command was not run"
	ErrUncertain   resp.Error = "UNCERTAIN the member that ran the command was lost before it answered: a write may or may not have been applied"
	ErrCrossSlot   resp.Error = "CROSSSLOT Keys in request don't hash to the same slot: give them one hash tag, or use a tenant with PLACEMENT WHOLE"
	ErrStandalone  resp.Error = "ERR this server is not in a cluster: start it with --cluster-init or --cluster-join"
)

// Spread reports whether the tenant's shards are in different partitions.
func (e *Engine) Spread(t *tenant.Tenant) bool { return e.Cluster != nil && t.Plan().Spread }

// Redefined closes the connections whose users have lost their rights by another member's doing.
func (e *Engine) Redefined(t *tenant.Tenant) {
	for _, cl := range e.Clients() {
		if cl.user.Load().Deleted() {
			cl.EndOfInput()
		}
	}
	for _, s := range t.Channels.Subscriptions() {
		if cl, isClient := s.Subscriber.(*Client); isClient && !cl.mayHear(s.Kind, s.Name) {
			cl.EndOfInput()
		}
	}
}
