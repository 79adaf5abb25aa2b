package persist

import (
	"fmt"
	"log/slog"

	"gridis/persist/batch"
)

// This file keeps the room that it takes to free a full disk.

// ErrFull refuses the writes that add data while the disk's reserve is short.
var ErrFull = fmt.Errorf("%w, because the disk is full: make room on it, or delete keys or tenants", ErrDisk)

// MemoryBytes is the memory that the data of all tenants takes.
func MemoryBytes(stores batch.Stores) (bytes int64) {
	for _, s := range stores.All() {
		bytes += s.Account().Used()
	}
	return bytes
}

// NextSnapshotBytes estimates the size of a snapshot, which as a rule is no larger than the files that it replaces, or than the data in memory.
func (s Status) NextSnapshotBytes(stores batch.Stores) int64 {
	return min(s.SnapshotBytes+s.LogBytes, MemoryBytes(stores))
}

// keepRoom brings the reserve to the size that the data needs now.
func (k *Keeper) keepRoom() {
	k.mu.Lock()
	status := k.status
	k.reservedAt = status.LogBytes
	k.mu.Unlock()
	k.reserve.Keep(status.NextSnapshotBytes(k.tenants))
	k.mu.Lock()
	defer k.mu.Unlock()
	k.reviewRefusal()
}

// reviewRefusal decides on writes, unless the log has failed. It needs k.mu.
func (k *Keeper) reviewRefusal() {
	var refusal error
	switch o := k.options.Load(); {
	case k.mode == refused || k.mode == held:
		return
	case k.mode == logged && k.reserve.Short():
		refusal = ErrFull
	case k.mode == unlogged && k.status.SaveErr != nil && o.StopOnSaveError && (o.Log || len(o.SaveRules) > 0):
		refusal = refusalFor(k.status.SaveErr) // only a snapshot would keep them
	}
	if old := k.Trouble(); refusal == ErrFull && (old == nil || old.Refusal != ErrFull) {
		slog.Error("the disk is full, so writes that add data are refused")
	}
	k.alterTrouble(func(t *Trouble) { t.Refusal, t.MayFree = refusal, refusal != nil })
}
