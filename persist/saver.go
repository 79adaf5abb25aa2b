package persist

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"gridis/store"
	"gridis/store/replay"
)

// This file decides when to take a snapshot.

const firstRetry, lastRetry = time.Second, 30 * time.Second

// saves is guarded by Keeper.mu.
type saves struct {
	next    *store.Commit // the outcome of the next, if someone has asked for it
	abandon func()
	counts  map[uint64]int64 // each tenant's changes, as the last began
	retryIn time.Duration
	retryAt time.Time
	// memoryBytes is the size of the data at the last attempt. Once much of it has been deleted, another may fit on the disk.
	memoryBytes int64
}

func (s *saves) cancel() {
	if s.abandon != nil {
		s.abandon()
	}
}

// Save asks for a snapshot that has all the writes so far, and returns its outcome.
func (k *Keeper) Save() *store.Commit {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.saves.next == nil {
		k.saves.next = store.NewCommit(0)
	}
	wake(k.wakeSaver)
	return k.saves.next
}

func (k *Keeper) abandonSave() {
	k.mu.Lock()
	next := k.saves.next
	k.saves.next = nil
	k.mu.Unlock()
	if next != nil {
		next.Settle(errClosed)
	}
}

// Unsaved counts a tenant's changes since the last snapshot began. Every shard must be locked.
func (k *Keeper) Unsaved(tx *store.Tx) int64 {
	k.mu.Lock()
	defer k.mu.Unlock()
	return tx.Counts().Changes - k.saves.counts[tx.Store().Number()]
}

// NeedsSave reports whether stopping now would lose changes that the options say to keep.
func (k *Keeper) NeedsSave() bool {
	options := k.options.Load()
	k.mu.Lock()
	keepsNothing := k.mode == unlogged
	k.mu.Unlock()
	trouble := k.Trouble()
	return keepsNothing && (options.Log || len(options.SaveRules) > 0) && (trouble == nil || !trouble.Loading) && k.unsaved() > 0
}

func (k *Keeper) unsaved() (changes int64) {
	counts, _ := k.countChanges(k.ctx) // it fails only as the Keeper closes
	k.mu.Lock()
	defer k.mu.Unlock()
	for number, count := range counts {
		changes += count - k.saves.counts[number]
	}
	return changes
}

func (k *Keeper) countChanges(ctx context.Context) (map[uint64]int64, error) {
	counts := map[uint64]int64{}
	for _, s := range k.tenants.All() {
		tx := s.NewTx(replay.Host{})
		for i := range store.AllShards.All() {
			if tx.Lock(1<<i, ctx.Done()) != nil {
				return nil, ctx.Err()
			}
			counts[s.Number()] += tx.Counts().Changes
			tx.Unlock()
		}
	}
	return counts, nil
}

func (k *Keeper) runSaver() {
	ticker := time.NewTicker(time.Second)
	defer ticker.Stop()
	for told := k.Trouble(); ; {
		select {
		case <-ticker.C:
		case <-k.wakeSaver:
		case <-k.ctx.Done():
			return
		}
		if trouble := k.Trouble(); trouble != nil && trouble.Repaired != nil {
			if err := k.repair(); err != nil {
				k.stop(fmt.Errorf("cannot reload after a failure of the disk: %w", err))
				return
			}
		} else if trouble != told {
			k.tenants.Reconsider()
		}
		if told = k.Trouble(); k.saveDue() {
			k.attemptSave()
			k.tenants.Reconsider()
		} else {
			k.keepRoom()
		}
	}
}

// compactionDue needs k.mu.
func (k *Keeper) compactionDue() bool {
	o, s := k.options.Load(), &k.status
	return !s.Saving && s.SaveErr == nil && o.CompactPercent > 0 && s.LogBytes >= max(o.CompactBytes, s.SnapshotBytes/100*o.CompactPercent)
}

func (k *Keeper) saveDue() bool {
	const maxSegments = 64 // every start makes one
	options, memoryBytes := k.options.Load(), MemoryBytes(k.tenants)
	k.mu.Lock()
	asked, age := k.saves.next != nil, time.Since(k.status.SavedAt)
	resting := time.Now().Before(k.saves.retryAt) && memoryBytes >= k.saves.memoryBytes/10*9
	mayMakeRoom := k.reserve.Short() && k.status.LogBytes > 0
	needed := k.mode == refused || options.Log != (k.mode == logged) || k.status.SaveErr != nil || k.compactionDue() || mayMakeRoom
	k.mu.Unlock()
	switch {
	case asked || resting || needed:
		return asked || !resting
	case options.Log:
		return k.log.Segments() > maxSegments
	case !slices.ContainsFunc(options.SaveRules, func(r SaveRule) bool { return r.Age <= age }):
		return false
	}
	changes := k.unsaved()
	return slices.ContainsFunc(options.SaveRules, func(r SaveRule) bool { return r.Age <= age && max(r.Changes, 1) <= changes })
}

func (k *Keeper) attemptSave() {
	began := time.Now()
	k.mu.Lock()
	outcome := k.saves.next
	k.saves.next, k.status.Saving = nil, true
	k.mu.Unlock()

	memoryBytes := MemoryBytes(k.tenants)
	err := k.reserve.Lend(k.save)
	k.keepRoom()

	k.mu.Lock()
	k.saves.memoryBytes = memoryBytes
	k.status.Saving, k.status.SaveErr, k.status.SaveTook = false, err, time.Since(began)
	if err == nil {
		k.status.Saves++
		k.status.SavedAt, k.saves.retryIn = time.Now(), 0
	} else {
		k.saves.retryIn = min(max(2*k.saves.retryIn, firstRetry), lastRetry)
	}
	k.saves.retryAt = time.Now().Add(k.saves.retryIn)
	k.reviewRefusal()
	k.mu.Unlock()
	if err != nil && k.ctx.Err() == nil {
		slog.Error("a snapshot failed, and will be tried again", "error", err)
	}
	if outcome != nil {
		outcome.Settle(err)
	}
}
