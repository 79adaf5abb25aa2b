package engine

import (
	"slices"

	"gridis/command"
	"gridis/pubsub/tracking"
	"gridis/store"
)

// Tracking is how a client has asked to hear of changed keys. It is never changed once in use.
type Tracking struct {
	Redirect      int64 // the client that is told instead, or 0
	Broadcast     bool
	Prefixes      []string
	OptIn, OptOut bool
	NoLoop        bool
}

// Target is the client that is told of invalidations: 0 for the one that tracks, or -1 if t is nil.
func (t *Tracking) Target() int64 {
	if t == nil {
		return -1
	}
	return t.Redirect
}

// Tracking is nil while it is off. Any goroutine may call it.
func (x *Executor) Tracking() *Tracking { return x.tracking.Load() }

// Track turns tracking on or changes it, or with nil turns it off. A change cannot take a prefix away.
func (x *Executor) Track(t *Tracking) {
	table, tracker := x.Tenant.Tracking, x.tracker
	switch {
	case t != nil:
		if tracker == nil {
			tracker = table.Start(x.Conn)
		}
		table.Configure(tracker, t.NoLoop, t.Prefixes)
	case tracker != nil:
		table.Stop(tracker, x.Tracking().Prefixes)
		tracker = nil
	}
	x.UseTracker(t, tracker)
	x.PrefixBytes = t.prefixBytes()
}

func (t *Tracking) prefixBytes() (bytes int) {
	const entryBytes = 128
	for i := 0; t != nil && i < len(t.Prefixes); i++ {
		bytes += entryBytes + len(t.Prefixes[i])
	}
	return bytes
}

// Tracker is nil while tracking is off.
func (x *Executor) Tracker() *tracking.Tracker { return x.tracker }

// UseTracker has the caller's reads and writes count as those of a tracker, which may be one that another
// Executor of the same client has started. That one must run nothing meanwhile.
func (x *Executor) UseTracker(t *Tracking, tracker *tracking.Tracker) {
	x.tracking.Store(t)
	x.tracker, x.tx.Tracker, x.caching = tracker, tracker, 0
}

// MakeCachingException is CLIENT CACHING: the next command, or transaction, is
// tracked in spite of OptIn, or is not in spite of OptOut.
func (x *Executor) MakeCachingException() {
	x.caching = 2
	if x.Multi != nil {
		x.caching = 1 // only the rest of this transaction
	}
}

// SetCachingException says whether the request that is about to run is an exception.
func (x *Executor) SetCachingException(exception bool) {
	x.caching = 0
	if exception {
		x.caching = 1
	}
}

// HasCachingException reports whether one is pending.
func (x *Executor) HasCachingException() bool { return x.caching > 0 }

// rememberKeys runs under the keys' locks.
func (f *frame) rememberKeys() {
	x, t := f.x, f.x.Tracking()
	if exception := x.HasCachingException(); t.Broadcast || t.OptIn && !exception || t.OptOut && exception {
		return
	}
	// A script's declared keys are not tracked: the commands that it runs are.
	if f.Spec.Is(command.ReadOnly) && !f.Spec.Is(command.RunsScript) {
		for key := range f.Spec.KeysIn(f.Args) {
			if f.share == nil || f.share.Shards.Covers(store.ShardOf(key)) {
				f.Tenant.Tracking.Remember(x.tracker, key, f.Tx.Recorded())
			}
		}
	}
}

// Invalidated narrows an invalidation, of some keys or with nil of all, to what the caller may be told.
// It reports false if that is nothing. Any goroutine may call it.
func (x *Executor) Invalidated(keys []string) (_ []string, told bool) {
	t := x.Tracking()
	if t == nil || !t.Broadcast || keys == nil {
		return keys, t != nil
	}
	keys = slices.DeleteFunc(slices.Clone(keys), func(key string) bool { return !x.MayAccess([]byte(key), command.Reads) })
	return keys, len(keys) > 0
}
