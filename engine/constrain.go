package engine

import (
	"gridis/command"
	"gridis/resp"
	"gridis/store"
	"gridis/tenant"
)

// This file gives a write what it needs to keep the keysets' constraints: a savepoint, and every shard within reach.
//
// Each command is checked as it ends, and undone if it fails. The commands of a processor are checked together, as its run ends.

const errConstrainedMeanwhile resp.Error = "TRYAGAIN a keyset has been given a constraint since this command began, and it has changed nothing"

// A subject is a request that names its keys, or an EXEC.
type subject interface {
	tenant.Keyed
	MayBreakConstraint(*tenant.Tenant) bool
}

// lock starts a subject's transaction. It takes every shard for one that may break a constraint. keyed may be nil.
func (x *Executor) lock(shards store.Shards, keyed subject) error {
	err := x.tx.LockKeys(shards, keyed)
	if err != nil || !x.Tenant.Keysets.HasConstraints() || keyed == nil || x.site.Spans || !keyed.MayBreakConstraint(x.Tenant) {
		return err
	}
	x.tx.Unlock()
	if x.Tenant.Store.Spans(store.AllShards) {
		return tenant.ErrNotLeader // its router will now know to make a transaction of it
	}
	return x.tx.Lock(store.AllShards)
}

// Enforced implements command.Executor.
func (f *frame) Enforced(work func() error) error {
	if !f.Tenant.Keysets.HasConstraints() || f.share != nil || f.parent != nil && f.parent.Spec.Is(command.Invokes) {
		return work()
	}
	return f.Tx.Try(func() error {
		if err := work(); err != nil {
			return err
		}
		return f.enforce()
	})
}

func (f *frame) enforce() error {
	x, keysets := f.x, &f.Tenant.Keysets
	switch {
	case x.attempt.across:
		return f.Enforce(x.Router.TakeUnchecked)
	case !keysets.Unchecked(f.Tx):
		return nil
	case f.Tenant.Store.Spans(store.AllShards), f.Tx.Locked() != store.AllShards && !x.attempt.open:
		return errConstrainedMeanwhile
	}
	if x.attempt.open {
		if err := x.widen(store.AllShards); err != nil {
			return err
		}
	}
	return f.Enforce(func() store.Shards {
		if keysets.Unchecked(f.Tx) {
			return store.AllShards
		}
		return 0
	})
}

// runEnforced is for a write whose locks the engine has taken.
func (f *frame) runEnforced() error {
	f.enforced = true
	defer func() { f.enforced = false }()
	return f.Enforced(func() error { return f.Spec.Run(&f.Call) })
}
