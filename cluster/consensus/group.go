package consensus

import (
	"sync"
	"sync/atomic"

	"gridis/resp"
	"gridis/store"
	"gridis/store/codec"
)

// ErrDeposed fails the commits that were open when a leader ceased to be one.
const ErrDeposed resp.Error = "UNCERTAIN the partition's leader changed before the outcome was known: a write may or may not have been applied"

// Group is one Raft group, as far as this member is concerned.
type Group struct {
	host    *Host
	number  int
	machine Machine

	committed, applied atomic.Uint64
	leads              atomic.Bool
	pending            atomic.Bool   // the loop has flights to look at
	settled            atomic.Uint64 // the sequence of the last flight that has its outcome
	catchingUp         atomic.Bool   // flights may be waiting for a voter that is behind

	mu       sync.Mutex
	accepted uint64 // the lane of the loop's present spell as leader, or 0
	served   uint64 // the same for the worker's. Changes are taken only while the two agree
	sequence uint64
	open     *flight
	sealed   []*flight
	tainted  bool // the machine holds changes that will not commit
	layout   Layout
	status   Status
	base     base
	stall    stall

	lastReplica uint64   // the highest that this member has had; the loop's
	replica     *replica // the loop's; nil if there is none
	worker      worker
}

// A flight is the transactions that share a commit, on their way to it.
type flight struct {
	commit   *store.Commit
	sequence uint64
	data     []byte
	// logged makes it an entry. Otherwise it has only reads, for which a quorum's heartbeat is enough.
	logged        bool
	before, after *store.Commit
	confirmed     bool
	readNumber    uint64
	position      position // once it is confirmed, if it is logged
}

// Append takes changes that the machine has made, which fill appends to its argument.
// Calls of fill are in the order of the log.
func (g *Group) Append(fill func([]byte) []byte) *store.Commit {
	g.mu.Lock()
	defer g.mu.Unlock()
	f := g.board()
	if f == nil {
		g.taint()
		return store.Failed(ErrDeposed)
	}
	f.data, f.logged = fill(f.data), true
	return f.commit
}

// Confirm succeeds once all changes so far have committed, and this member has been shown to be the leader still.
func (g *Group) Confirm() *store.Commit { return g.join(false) }

// Mark is Confirm, and also makes sure that the log has an entry from after the call.
func (g *Group) Mark() *store.Commit { return g.join(true) }

func (g *Group) join(logged bool) *store.Commit {
	g.mu.Lock()
	defer g.mu.Unlock()
	f := g.board()
	if f == nil {
		return store.Failed(ErrDeposed)
	}
	f.logged = f.logged || logged
	return f.commit
}

// board returns the open flight, or nil if the group is not led from here. It needs g.mu.
func (g *Group) board() *flight {
	if g.accepted == 0 || g.accepted != g.served {
		return nil
	}
	if g.open == nil {
		g.sequence++
		g.open = &flight{commit: store.NewCommitIn(g.accepted, g.sequence), sequence: g.sequence}
		g.wake()
	}
	return g.open
}

func (g *Group) wake() {
	g.pending.Store(true)
	g.host.errands.ring()
}

// Rebuild has the machine filled anew from the disk, which ends any spell as leader. It does not wait.
func (g *Group) Rebuild() {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.taint()
}

// taint needs g.mu.
func (g *Group) taint() {
	if !g.tainted {
		g.tainted = true
		g.host.errands.put(g.resign)
	}
}

// Committed is the highest index that this member knows to have committed.
func (g *Group) Committed() uint64 { return g.committed.Load() }

// Applied is the highest index that the machine shows, or 0 while it is being loaded.
func (g *Group) Applied() uint64 { return g.applied.Load() }

// Status describes a member's replica.
type Status struct {
	Replica               uint64 // 0 if it has none
	Term, Commit, Applied uint64
	Roster                Roster
	// Leads is Raft's word, whether or not the machine serves. It does not travel.
	Leads bool
}

// Status takes a reading.
func (g *Group) Status() Status {
	g.mu.Lock()
	defer g.mu.Unlock()
	s := g.status
	s.Commit, s.Applied, s.Leads = g.Committed(), g.Applied(), g.leads.Load() && s.Replica != 0
	return s
}

// Append adds the status to a record.
func (s Status) Append(r codec.Record) codec.Record {
	return s.Roster.Append(r.Int(int64(s.Replica)).Int(int64(s.Term)).Int(int64(s.Commit)).Int(int64(s.Applied)))
}

// ReadStatus takes what Append added.
func ReadStatus(r *codec.Reader) Status {
	return Status{uint64(r.Int()), uint64(r.Int()), uint64(r.Int()), uint64(r.Int()), ReadRoster(r), false}
}

// Heard takes another member's committed Roster, from which a replica learns that it has been removed.
func (g *Group) Heard(roster Roster) {
	if replica := g.Status().Replica; replica != 0 && roster.drops(replica) {
		g.host.errands.put(func() {
			if g.replica != nil && g.replica.id == replica {
				g.discard()
			}
		})
	}
}
