// Package tracking tells clients when keys that they may have cached change.
package tracking

import (
	"math/rand/v2"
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
	// InvalidateOnce is Invalidate of all, for each Part of a flush. The client need hear only of a transaction's first.
	InvalidateOnce(transaction string, commit *store.Commit)
}

// Part is one partition's part of a transaction across several. Until that is applied, nobody can read its
// shards. The zero Part is a transaction by itself.
type Part struct {
	Transaction string
	Shards      store.Shards
}

// Tracker is one client's tracking, from CLIENT TRACKING ON until it is turned off.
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
	shards   [store.ShardCount]shard
	keys     int
	prefixes map[string][]*Tracker
	maxKeys  int
	maxBytes int64
}

// A shard is the tracked keys of one of the store's.
type shard struct {
	readers map[string][]*Tracker // stopped ones linger until the key is next used
	bytes   int64
}

func (t *Table) shardOf(key []byte) *shard { return &t.shards[store.ShardOf(key).First()] }

// NewTable returns an empty table.
func NewTable(s *store.Store) *Table { return &Table{store: s} }

// Start adds a tracker.
func (t *Table) Start(listener Listener) *Tracker {
	t.store.Demand(store.Keys)
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.trackers.Add(1) == 1 {
		t.all, t.prefixes = map[*Tracker]struct{}{}, map[string][]*Tracker{}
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
		t.all, t.prefixes = nil, nil
		t.clear(store.AllShards)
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
	if !slices.Contains(t.shardOf(key).readers[string(key)], tracker) {
		t.remember(tracker, string(key))
	}
}

func (t *Table) remember(tracker *Tracker, key string) {
	s := t.shardOf([]byte(key))
	if s.readers == nil {
		s.readers = map[string][]*Tracker{}
	}
	before := s.readers[key]
	if before == nil {
		t.keys++
	}
	after := including(before, tracker)
	s.readers[key] = after
	t.charge(s, keyBytes(key, after)-keyBytes(key, before))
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
	for t.maxKeys > 0 && t.keys > t.maxKeys || t.maxBytes > 0 && t.Bytes() > t.maxBytes {
		for key := range t.shards[rand.IntN(store.ShardCount)].readers {
			t.forget(key, nil, nil)
			break
		}
	}
}

// Read invalidates what a transaction changed. origin is its client's tracker, if any.
func (t *Table) Read(changes []store.Change, origin *Tracker, part Part, commit *store.Commit) {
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
			if trackers := t.shardOf(c.Key).readers[string(c.Key)]; trackers != nil {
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
	switch {
	case flushed && part.Transaction != "":
		t.clear(part.Shards)
		for tracker := range t.all {
			tracker.listener.InvalidateOnce(part.Transaction, commit)
		}
	case flushed:
		t.flush(commit)
	case changed != nil:
		t.broadcast(changed, origin, commit)
	}
}

// Flush has every client drop all that it has cached.
func (t *Table) Flush() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.flush(nil)
}

func (t *Table) flush(commit *store.Commit) {
	t.clear(store.AllShards)
	for tracker := range t.all {
		tracker.listener.Invalidate(nil, commit)
	}
}

// clear forgets the keys of some shards, and tells nobody.
func (t *Table) clear(shards store.Shards) {
	for i := range shards.All() {
		s := &t.shards[i]
		t.keys -= len(s.readers)
		t.bytes.Add(-s.bytes)
		*s = shard{}
	}
}

func (t *Table) forget(key string, origin *Tracker, commit *store.Commit) {
	s := t.shardOf([]byte(key))
	notify(s.readers[key], []string{key}, origin, commit)
	t.charge(s, -keyBytes(key, s.readers[key]))
	delete(s.readers, key)
	t.keys--
}

func (t *Table) charge(s *shard, bytes int64) {
	s.bytes += bytes
	t.bytes.Add(bytes)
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
	size := Size{Trackers: len(t.all), Keys: t.keys, Prefixes: len(t.prefixes)}
	for i := range t.shards {
		for _, trackers := range t.shards[i].readers {
			size.Items += len(trackers)
		}
	}
	return size
}

func (t *Tracker) stopped() bool { return t.listener == nil }

func including(trackers []*Tracker, tracker *Tracker) []*Tracker {
	return append(slices.DeleteFunc(trackers, func(t *Tracker) bool { return t == tracker || t.stopped() }), tracker)
}
