// Package tracking tells clients when keys that they may have cached change.
package tracking

import (
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"gridis/store"
)

// Listener is a client's end of tracking.
type Listener interface {
	// Invalidate passes on keys, or nil for all, once commit succeeds. It never waits.
	Invalidate(keys []string, commit *store.Commit)
}

// Tracker is one spell of CLIENT TRACKING.
type Tracker struct {
	listener Listener // nil once stopped
	noLoop   bool
	id       atomic.Uint64

	// These are of the transaction under way, and only its goroutine uses them.
	reads     []read
	readBytes int
}

// Table is one tenant's trackers. A key is remembered, and its changes are read,
// under its shard's lock, so no change can slip in between a read and its entry here.
type Table struct {
	store    *store.Store
	trackers atomic.Int64
	bytes    atomic.Int64 // of the keys

	mu       sync.Mutex
	all      map[*Tracker]struct{}
	keys     map[string][]*Tracker // stopped ones linger until the key is next used
	prefixes map[string][]*Tracker
	maxKeys  int
	maxBytes int64
}

// NewTable returns an empty table.
func NewTable(s *store.Store) *Table { return &Table{store: s} }

// Start adds a tracker.
func (t *Table) Start(listener Listener) *Tracker {
	t.store.Demand(store.Keys)
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.trackers.Add(1) == 1 {
		t.all, t.keys, t.prefixes = map[*Tracker]struct{}{}, map[string][]*Tracker{}, map[string][]*Tracker{}
	}
	tracker := &Tracker{listener: listener}
	tracker.SetID(NewID())
	t.all[tracker] = struct{}{}
	return tracker
}

// Configure says whether a tracker is spared news of its own changes, and has
// it hear of every key with one of these prefixes, whether it has read it or not.
func (t *Table) Configure(tracker *Tracker, noLoop bool, prefixes []string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	tracker.noLoop = noLoop
	for _, prefix := range prefixes {
		t.prefixes[prefix] = including(t.prefixes[prefix], tracker)
	}
}

// Stop removes a tracker, whose listener hears nothing afterwards.
func (t *Table) Stop(tracker *Tracker, prefixes []string) {
	t.store.Withdraw(store.Keys)
	t.mu.Lock()
	defer t.mu.Unlock()
	tracker.listener = nil
	delete(t.all, tracker)
	for _, prefix := range prefixes {
		if t.prefixes[prefix] = slices.DeleteFunc(t.prefixes[prefix], (*Tracker).stopped); len(t.prefixes[prefix]) == 0 {
			delete(t.prefixes, prefix)
		}
	}
	if t.trackers.Add(-1) == 0 {
		t.all, t.keys, t.prefixes = nil, nil, nil
		t.bytes.Store(0)
	}
}

// Remember notes that a tracker has read a key, in whichever database, after so many changes of its own transaction.
func (t *Table) Remember(tracker *Tracker, key []byte, after int) {
	if after > 0 {
		tracker.postpone(key, after)
		return
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if !slices.Contains(t.keys[string(key)], tracker) {
		t.remember(tracker, string(key))
	}
}

func (t *Table) remember(tracker *Tracker, key string) {
	before := t.keys[key]
	t.keys[key] = including(before, tracker)
	t.bytes.Add(keyBytes(key, t.keys[key]) - keyBytes(key, before))
	t.trim()
}

func keyBytes(key string, trackers []*Tracker) int64 {
	const entryBytes, trackerBytes = 96, 8
	if trackers == nil {
		return 0
	}
	return int64(entryBytes + len(key) + trackerBytes*cap(trackers))
}

// Bytes is the memory that the remembered keys hold.
func (t *Table) Bytes() int64 { return t.bytes.Load() }

// SetMaxBytes is SetMaxKeys for Bytes.
func (t *Table) SetMaxBytes(bytes int64) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.maxBytes = bytes
	t.trim()
}

// SetMaxKeys bounds the table, or with 0 does not. A key that has to go is invalidated.
func (t *Table) SetMaxKeys(n int) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.maxKeys = n
	t.trim()
}

func (t *Table) trim() {
	for key := range t.keys {
		if (t.maxKeys == 0 || len(t.keys) <= t.maxKeys) && (t.maxBytes == 0 || t.Bytes() <= t.maxBytes) {
			return
		}
		t.forget(key, nil, nil)
	}
}

// Read invalidates what a transaction changed. origin is its client's tracker, if any.
func (t *Table) Read(changes []store.Change, origin *Tracker, commit *store.Commit) {
	if t.trackers.Load() == 0 {
		return
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	var changed []string
	reader, flushed := origin, false
	defer t.finishReads(reader, commit)
	for i := range changes {
		t.rememberReads(reader, i)
		switch c := &changes[i]; {
		case c.Op.OnDatabase():
			flushed = true
		case c.Op.OnEntry():
			// Expiry is nobody's own doing, even if their read was what noticed it.
			if c.Event == store.EventExpired || c.Event == store.EventFieldExpired {
				origin = nil
			}
			if trackers := t.keys[string(c.Key)]; trackers != nil {
				// Its maker is not told, and has no reason to drop what it has cached.
				stays := c.Incidental && slices.Contains(trackers, origin) && origin.noLoop
				t.forget(string(c.Key), origin, commit)
				if stays {
					t.remember(origin, string(c.Key))
				}
			}
			if len(t.prefixes) > 0 {
				changed = append(changed, string(c.Key))
			}
		}
	}
	if flushed {
		t.flush(commit)
	} else if changed != nil {
		t.broadcast(changed, origin, commit)
	}
}

func (t *Table) flush(commit *store.Commit) {
	t.keys = map[string][]*Tracker{}
	t.bytes.Store(0)
	for tracker := range t.all {
		tracker.listener.Invalidate(nil, commit)
	}
}

func (t *Table) forget(key string, origin *Tracker, commit *store.Commit) {
	notify(t.keys[key], []string{key}, origin, commit)
	t.remove(key)
}

func (t *Table) remove(key string) {
	t.bytes.Add(-keyBytes(key, t.keys[key]))
	delete(t.keys, key)
}

func (t *Table) broadcast(keys []string, origin *Tracker, commit *store.Commit) {
	slices.Sort(keys)
	keys = slices.Compact(keys)
	for prefix, trackers := range t.prefixes {
		start, _ := slices.BinarySearch(keys, prefix)
		end := start
		for end < len(keys) && strings.HasPrefix(keys[end], prefix) {
			end++
		}
		if end > start {
			notify(trackers, keys[start:end], origin, commit)
		}
	}
}

func notify(trackers []*Tracker, keys []string, origin *Tracker, commit *store.Commit) {
	for _, tracker := range trackers {
		if !tracker.stopped() && (tracker != origin || !tracker.noLoop) {
			tracker.listener.Invalidate(keys, commit)
		}
	}
}

// Size describes a Table.
type Size struct{ Trackers, Keys, Items, Prefixes int }

// Size counts what the table holds.
func (t *Table) Size() Size {
	t.mu.Lock()
	defer t.mu.Unlock()
	size := Size{Trackers: len(t.all), Keys: len(t.keys), Prefixes: len(t.prefixes)}
	for _, trackers := range t.keys {
		size.Items += len(trackers)
	}
	return size
}

func (t *Tracker) stopped() bool { return t.listener == nil }

func including(trackers []*Tracker, tracker *Tracker) []*Tracker {
	return append(slices.DeleteFunc(trackers, func(t *Tracker) bool { return t == tracker || t.stopped() }), tracker)
}
