package txn

import (
	"errors"
	"slices"

	"gridis/store"
	"gridis/tenant"
	"gridis/tenant/fence"
	"gridis/tenant/intent"
)

// The reasons why a branch cannot have some keys at once. The transaction lets go of everything, and starts again.
var (
	ErrInUse  = errors.New("a shard is in use")
	ErrFenced = errors.New("a key is fenced")
)

// Waiting says what a branch may wait for, which depends on what its transaction holds.
type Waiting uint8

// The choices. Locks are ordered by member and then by shard, so waiting for those that come later cannot deadlock.
const (
	ForNothing  Waiting = iota // it holds locks that come later
	ForLocks                   // it holds only locks that come earlier
	ForAnything                // it holds nothing, so it may wait for a fence, whose owner needs locks to lift it
)

// NoDecider is the deciding shard of a transaction that has written nothing.
const NoDecider = -1

// Branch is one member's part of a caller's transactions, one at a time.
type Branch struct {
	fence.Contender

	tx   *tenant.Tx
	used store.Shards
	// points has a savepoint from when the branch opened, and one from before each share that the coordinator may undo.
	points []point
	held   []intent.Name // what it has prepared, and not yet ended

	required     store.Shards // the Tx's own settings, while the branch is open
	onePartition bool
}

type point struct {
	savepoint store.Savepoint
	depth     int
}

// NewBranch returns one that uses tx, which must hold no lock whenever the branch is not open.
func NewBranch(tx *tenant.Tx) *Branch { return &Branch{tx: tx} }

// isOpen reports whether the branch holds its locks.
func (b *Branch) isOpen() bool { return len(b.points) > 0 }

// Open locks a footprint, which this member must lead, and some shards more, whose contents are not needed.
func (b *Branch) Open(need fence.Footprint, latches store.Shards, waiting Waiting) error {
	tx := b.tx
	b.required, b.onePartition = tx.RequireLeader, tx.OnePartition
	b.used, tx.RequireLeader, tx.OnePartition = need.Shards(), need.Shards(), false
	if err := b.lock(need, latches, waiting); err != nil {
		b.close()
		return err
	}
	savepoint := tx.BeginAttempt()
	b.points = append(b.points, point{savepoint, tx.Depth()})
	return nil
}

func (b *Branch) lock(need fence.Footprint, latches store.Shards, waiting Waiting) error {
	tx, waited := b.tx, need.Shards()|latches
	if waiting == ForNothing {
		waited = 0
	}
	if err := tx.LockPastFences(waited); err != nil {
		return err
	}
	if waiting == ForAnything {
		return tx.AwaitFences(need, &b.Contender)
	}
	err := b.Reach(need, latches)
	if err != nil {
		tx.Tx.Unlock() // it serves no waiters, whose shards it may not wait for
	}
	return err
}

// Reach adds to what the branch has locked, if that needs no wait.
func (b *Branch) Reach(need fence.Footprint, latches store.Shards) error {
	tx, shards := b.tx, need.Shards()|latches
	switch {
	case !tx.Led().Covers(need.Shards()):
		return tenant.ErrNotLeader
	case !tx.Locked().Covers(shards) && !tx.Widen(shards):
		return ErrInUse
	case tx.MeetFence(need, &b.Contender) != nil:
		return ErrFenced
	}
	b.used |= need.Shards()
	tx.RequireLeader = b.used
	return nil
}

// BeginShare comes before each command that the coordinator may undo by Keep.
func (b *Branch) BeginShare() {
	savepoint := b.tx.Savepoint()
	b.points = append(b.points, point{savepoint, b.tx.Depth()})
}

// Keep undoes all but the first few shares.
func (b *Branch) Keep(shares int) {
	if kept := 1 + shares; kept < len(b.points) {
		b.tx.Unwind(b.points[kept].depth)
		b.tx.Rollback(b.points[kept].savepoint)
		b.points = b.points[:kept]
	}
}

// Written is the shards that the open branch's changes concern, after the first few. clears says that they flush or swap.
func (b *Branch) Written(after int) (shards store.Shards, clears bool) {
	if !b.tx.Deliberate() {
		return 0, false // it has only expired or renewed keys, which needs nobody's consent
	}
	changes := b.tx.Changes()[after:]
	for i := range changes {
		switch c := &changes[i]; {
		case c.Op.OnDatabase():
			return b.used, true
		case c.Op.Stored() && (i == 0 || !changes[i-1].Op.Stored() || string(c.Key) != string(changes[i-1].Key)):
			shards |= store.ShardOf(c.Key)
		}
	}
	return shards, false
}

// Commit ends a branch that is all of its transaction, and that has only read or has used only one partition.
func (b *Branch) Commit() *store.Commit {
	b.tx.Unwind(b.points[0].depth)
	b.tx.Release()
	b.Withdraw()
	return b.unlock()
}

// Rollback ends the branch, if it is open, and leaves no trace of it but its place in line.
func (b *Branch) Rollback() {
	if b.isOpen() {
		b.tx.Unwind(b.points[0].depth)
		b.tx.Retract(b.points[0].savepoint)
		b.tx.RequireLeader = 0
		b.unlock()
	}
}

func (b *Branch) unlock() *store.Commit {
	commit := b.tx.CommitAnnounced()
	b.close()
	b.tx.Unlock()
	return commit
}

func (b *Branch) close() {
	const keptPoints = 16
	b.used, b.points = 0, b.points[:0]
	if cap(b.points) > keptPoints {
		b.points = nil
	}
	b.tx.RequireLeader, b.tx.OnePartition = b.required, b.onePartition
}

// Withdraw gives up the branch's place in line for any fence.
func (b *Branch) Withdraw() { b.tx.Tenant().Fences.Withdraw(&b.Contender) }

// Prepare ends the branch with its intents. The vote counts once the commit has succeeded. Its messages must have been taken.
func (b *Branch) Prepare(id intent.ID, decider int) (vote Vote, commit *store.Commit) {
	tx := b.tx
	if written, _ := b.Written(0); decider == NoDecider || written == 0 && !b.used.Covers(1<<decider) {
		return vote, b.Commit()
	}
	drafts, cleared := divide(tx.Store(), tx.Changes(), b.used, id, decider)
	vote.Cleared = cleared
	tx.Unwind(b.points[0].depth)
	tx.Undo(b.points[0].savepoint)
	for _, d := range drafts {
		tx.Tenant().Intents.Add(tx.Tx, d.Name, d.encoded)
		b.held = append(b.held, d.Name)
		if d.Shard == decider {
			tx.RequireLeader &^= tx.Store().Neighbours(d.shards) // the decision will vouch for what was read there
		} else {
			vote.Intents |= 1 << d.Shard
		}
	}
	b.Withdraw()
	return vote, b.unlock()
}

// Decide commits the transaction, and sends all its messages. It reports false if the decider's intent is gone, so that it never can.
func (b *Branch) Decide(name intent.Name, votes Vote, messages []store.Change) (*store.Commit, bool) {
	tx := b.tx
	commit, found, _ := resolve(tx, name, func(h *intent.Held) {
		cleared := votes.Cleared
		for i := range h.Changes {
			if c := &h.Changes[i]; c.Op.OnDatabase() && len(cleared) > 0 {
				c.Was, cleared = store.Kind(cleared[0]), cleared[1:]
			}
		}
		tx.Adopt(h.Changes, true, applyChange)
		tx.EmitAll(messages)
		if votes.Intents != 0 {
			tx.Tenant().Intents.Decide(tx.Tx, name, votes.Intents)
		}
	})
	if found {
		b.held = slices.DeleteFunc(b.held, func(other intent.Name) bool { return other == name })
	}
	return commit, found
}

// Apply follows a decision. What it cannot apply is left to the Resolver.
func (b *Branch) Apply() (all *store.Commit) {
	for _, name := range b.held {
		commit, _ := apply(b.tx, name)
		all = all.Later(commit)
	}
	b.held = nil
	return all
}

// Abort ends a transaction that will never be decided.
func (b *Branch) Abort() {
	b.Rollback()
	for _, name := range b.held {
		_, _, _ = resolve(b.tx, name, nil) // otherwise the Resolver will
	}
	b.Leave()
}

// Leave ends a branch whose transaction's outcome is not known here. If it is the decider and has not decided, it now never will.
func (b *Branch) Leave() {
	b.Rollback()
	b.Withdraw()
	for _, name := range b.held {
		b.tx.Tenant().Intents.Withdraw(name)
	}
	b.held = nil
}
