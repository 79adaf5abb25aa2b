package tenant

import (
	"errors"
	"time"

	"gridis/pubsub"
	"gridis/pubsub/tracking"
	"gridis/store"
	"gridis/tenant/fence"
	"gridis/tenant/intent"
)

// Tx is a store.Tx whose changes reach everything in the tenant that reads them.
type Tx struct {
	*store.Tx
	// Tracker is that of the client whose transactions these are, if it has one.
	Tracker *tracking.Tracker
	// IsServers says that they are those of the server itself, and of no client.
	IsServers bool
	// RequireLeader is the shards whose keys its transactions may show, and so which must be led if they are locked.
	RequireLeader store.Shards
	// OnePartition says that those must all be in one, since the request was routed as if they were.
	OnePartition bool
	// FencePatience is for a caller that cannot start again, and so waits longer for a fence than others.
	FencePatience time.Duration
	// Resolving names the transaction across partitions whose intent is being applied, if any.
	Resolving intent.ID
	// Window, if not nil, is the caller's own.
	Window       *fence.Window
	tenant       *Tenant
	evictedBytes int64
}

// ErrNotLeader says that a shard's keys are not this server's to show or change: see store.Store.Lead.
var ErrNotLeader = errors.New("this member does not lead the keys")

// NewTx returns a Tx on database 0 that holds no locks.
func (t *Tenant) NewTx(pacer store.Pacer) *Tx {
	return &Tx{Tx: t.Store.NewTx(pacer), RequireLeader: store.AllShards, tenant: t}
}

// Lock starts a transaction, after any blocked clients that have first claim on the shards' keys, and after any
// intents in those that it may show. It fails if a script is holding up the tenant, or with ErrNotLeader.
func (tx *Tx) Lock(shards store.Shards) error { return tx.LockKeys(shards, nil) }

// Keyed is a request that needs nothing of its shards but the keys that it names.
type Keyed interface {
	Footprint() fence.Footprint
	OnlyReads() bool
}

// LockKeys is Lock that waits only for the fences around a request's keys. With nil, it is Lock.
func (tx *Tx) LockKeys(shards store.Shards, request Keyed) error {
	err := tx.LockPastFences(shards)
	if err != nil || !tx.tenant.Fences.Any(shards&tx.RequireLeader) {
		return err
	}
	need, c := fence.Footprint{Whole: shards & tx.RequireLeader}, fence.Contender{Age: fence.NewAge(), Window: tx.Window}
	if request != nil {
		need, c.OnlyReads = request.Footprint(), request.OnlyReads()
	}
	defer tx.tenant.Fences.Withdraw(&c)
	return tx.AwaitFences(need, &c)
}

// LockPastFences is Lock for a transaction that looks for fences itself.
func (tx *Tx) LockPastFences(shards store.Shards) error {
	if err := tx.lockInTurn(shards); err != nil {
		return err
	}
	if tx.OnePartition && tx.Store().Spans(tx.RequireLeader) {
		tx.Tx.Unlock()
		return ErrNotLeader
	}
	if tx.holdsExpiry() {
		tx.HoldExpiry()
	}
	return nil
}

// AwaitHolders returns once all who held some shards have let go, or with the error that Lock has for a script that runs long.
func (tx *Tx) AwaitHolders(shards store.Shards) error {
	for i := range shards.All() {
		if err := tx.lock(1 << i); err != nil {
			return err
		}
		tx.Tx.Unlock()
	}
	return nil
}

// AwaitFences follows LockPastFences, with no other lock held anywhere. It lets go and
// waits for as long as a fence is in the way, and returns with the same locks or an error.
func (tx *Tx) AwaitFences(need fence.Footprint, c *fence.Contender) error {
	for shards := tx.Locked(); ; {
		obstacle := tx.MeetFence(need, c)
		if obstacle == nil {
			return nil
		}
		tx.Unlock()
		tx.Detach()
		if !obstacle.Await(tx.FencePatience) {
			return ErrNotLeader
		}
		if err := tx.LockPastFences(shards); err != nil {
			return err
		}
	}
}

// MeetFence returns a fence that is in the way of a footprint whose shards are locked, and takes a place in line behind it.
func (tx *Tx) MeetFence(need fence.Footprint, c *fence.Contender) *fence.Fence {
	obstacle := tx.tenant.Fences.Obstacle(need, c)
	if obstacle != nil {
		tx.tenant.Fences.Claim(need, c, obstacle)
	}
	return obstacle
}

// Tenant is the one that the Tx belongs to.
func (tx *Tx) Tenant() *Tenant { return tx.tenant }

// holdsExpiry reports whether keys that are due must be hidden, and yet stay. The commands of a copy's source still see them.
func (tx *Tx) holdsExpiry() bool {
	if tx.tenant.Store.Follows() {
		return !tx.IsServers
	}
	return tx.tenant.Pause.Active()
}

func (tx *Tx) lockInTurn(shards store.Shards) error {
	for {
		if err := tx.lock(shards); err != nil {
			return err
		}
		if !tx.Led().Covers(shards & tx.RequireLeader) {
			tx.Tx.Unlock()
			return ErrNotLeader
		}
		if !tx.tenant.Waiters.anyReady(shards) {
			return nil
		}
		tx.Tx.Unlock()
		if err := tx.serveWaiters(shards); err != nil {
			return err
		}
	}
}

func (tx *Tx) lock(shards store.Shards) error {
	for {
		if tx.Tx.Lock(shards, tx.tenant.Busy.state.Load().begun) == nil {
			return nil
		}
		if err := tx.tenant.Busy.Err(); err != nil {
			return err
		}
	}
}

// Widen adds shards to the transaction under way, and reports whether it may use them. If not, it must
// start again, since they are in use, or not led, or blocked clients have first claim on them. It passes fences.
func (tx *Tx) Widen(shards store.Shards) bool {
	added := shards &^ tx.Locked()
	return tx.Led().Covers(added&tx.RequireLeader) && tx.Tx.Widen(added) && !tx.tenant.Waiters.anyReady(added)
}

// Commit ends a transaction but keeps its locks, and hands its changes to their
// readers. Nothing that it read or wrote may be shown until the result succeeds.
func (tx *Tx) Commit() *store.Commit { return tx.commit(true) }

// CommitAnnounced is Commit for changes whose keyspace notifications have been dealt with: see TakeMessages.
func (tx *Tx) CommitAnnounced() *store.Commit { return tx.commit(false) }

func (tx *Tx) commit(notifies bool) *store.Commit {
	changes, commit := tx.Tx.Commit()
	t := tx.tenant
	// A write vouches for what was read in its own partition.
	if shown := tx.Locked() & tx.RequireLeader; t.shared != nil && shown != 0 && (commit == nil || t.Store.Spans(shown)) {
		commit = commit.Later(t.shared.Confirm(t.Store, shown))
	}
	if len(changes) > 0 || tx.Tracker.HasReads() {
		t.Watches.read(changes, tx.Tx)
		t.Waiters.noteChanges(changes, tx.Locked())
		t.Takers.read(changes, tx.Locked(), &t.Waiters)
		t.Tracking.Read(changes, tx.Tracker, tracking.Part{Transaction: string(tx.Resolving), Shards: tx.Locked()}, commit)
		t.Journals.Read(changes, commit)
		t.Backlog.Read(tx.Tx, changes, commit)
		if notifies && t.notifier.IsOn() {
			t.Channels.Read(t.messagesOf(changes), commit)
		} else {
			t.Channels.Read(changes, commit)
		}
	}
	return commit
}

// Shown is the commit that must succeed before what the transaction has read so far is shown. It must not have written.
func (tx *Tx) Shown() *store.Commit {
	t, shown := tx.tenant, tx.Locked()&tx.RequireLeader
	if t.shared != nil && shown != 0 {
		return t.shared.Confirm(t.Store, shown)
	}
	return tx.Pending()
}

// TakeMessages removes what the transaction has published since its first few changes, and returns that with
// the keyspace notifications of those changes. So one member can send all of a transaction's, in order.
func (tx *Tx) TakeMessages(after int) []store.Change {
	messages := tx.tenant.messagesOf(tx.Changes()[after:])
	tx.Extract(after, func(c *store.Change) bool { return c.Op == store.OpPublish || c.Op == store.OpMiss })
	return messages
}

// Announce adds the notifications of the changes after the first few to the transaction's messages, for CommitAnnounced.
func (tx *Tx) Announce(after int) { tx.EmitAll(tx.TakeMessages(after)) }

// messagesOf lists keyspace notifications and messages in the order in which they were made.
func (t *Tenant) messagesOf(changes []store.Change) (messages []store.Change) {
	notify := func(channel, message []byte) {
		messages = append(messages, pubsub.Message(pubsub.Channel, channel, message))
	}
	start := 0
	for i := range changes {
		if changes[i].Op == store.OpPublish {
			t.notifier.Read(changes[start:i], notify)
			messages, start = append(messages, changes[i]), i+1
		}
	}
	t.notifier.Read(changes[start:], notify)
	return messages
}

// Unlock gives up the locks, and serves the blocked clients that were waiting for what was written.
func (tx *Tx) Unlock() {
	locked := tx.Locked()
	tx.Tx.Unlock()
	if tx.tenant.Waiters.anyReady(locked) {
		// If the tenant is busy, the next Lock serves them instead.
		_ = tx.serveWaiters(locked)
	}
}

// Run is one whole transaction, for work that has no reply to hold back. The shards need not be led.
func (tx *Tx) Run(shards store.Shards, work func()) error {
	defer func(required store.Shards) { tx.RequireLeader = required }(tx.RequireLeader)
	tx.RequireLeader = 0
	if err := tx.lockInTurn(shards); err != nil {
		return err
	}
	work()
	tx.Commit()
	tx.Unlock()
	return nil
}
