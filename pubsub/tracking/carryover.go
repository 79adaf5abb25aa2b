package tracking

import (
	"math/rand/v2"
	"slices"

	"gridis/store"
)

// This file takes tracked keys from the table of one member of a cluster to that of another.

// ID is what the trackers that one client has on different members share.
type ID uint64

// NewID returns one that no tracker has.
func NewID() ID { return ID(rand.Uint64()) }

// ID may be called by any goroutine, and so may SetID.
func (t *Tracker) ID() ID { return ID(t.id.Load()) }

// SetID makes the tracker one of a client's.
func (t *Tracker) SetID(id ID) { t.id.Store(uint64(id)) }

// Cached is some keys that a client has read.
type Cached struct {
	Tracker ID
	Keys    []string
}

// Any reports whether any client is tracking.
func (t *Table) Any() bool { return t.trackers.Load() > 0 }

// Extract takes the keys of some shards out of the table. If they are more than maxBytes, it invalidates everything instead.
func (t *Table) Extract(shards store.Shards, maxBytes int) (all []Cached) {
	t.mu.Lock()
	defer t.mu.Unlock()
	byTracker := map[*Tracker][]string{}
	for i := range shards.All() {
		for key, trackers := range t.shards[i].readers {
			maxBytes -= len(trackers) * (1 + len(key))
			if maxBytes < 0 {
				t.flush(nil)
				return nil
			}
			for _, tracker := range trackers {
				byTracker[tracker] = append(byTracker[tracker], key)
			}
		}
	}
	t.clear(shards)
	for tracker, keys := range byTracker {
		if !tracker.stopped() {
			all = append(all, Cached{tracker.ID(), keys})
		}
	}
	return all
}

// Strangers lists the clients that have no tracker here, and so whose keys Insert would leave out.
func (t *Table) Strangers(all []Cached) (strangers []ID) {
	t.mu.Lock()
	defer t.mu.Unlock()
	trackers := t.byID()
	for _, cached := range all {
		if trackers[cached.Tracker] == nil {
			strangers = append(strangers, cached.Tracker)
		}
	}
	return strangers
}

// Insert adds what another table's Extract returned.
func (t *Table) Insert(all []Cached) {
	t.mu.Lock()
	defer t.mu.Unlock()
	trackers := t.byID()
	for _, cached := range all {
		if tracker := trackers[cached.Tracker]; tracker != nil {
			for _, key := range cached.Keys {
				t.remember(tracker, key)
			}
		}
	}
}

// Abandon invalidates extracted keys that no table will track.
func (t *Table) Abandon(all []Cached) {
	t.mu.Lock()
	defer t.mu.Unlock()
	trackers := t.byID()
	for _, cached := range all {
		if tracker := trackers[cached.Tracker]; tracker != nil {
			tracker.listener.Invalidate(nil, nil)
		}
	}
}

// Of selects the keys of some clients.
func Of(clients []ID, all []Cached) []Cached {
	return slices.DeleteFunc(slices.Clone(all), func(cached Cached) bool { return !slices.Contains(clients, cached.Tracker) })
}

func (t *Table) byID() map[ID]*Tracker {
	trackers := make(map[ID]*Tracker, len(t.all))
	for tracker := range t.all {
		trackers[tracker.ID()] = tracker
	}
	return trackers
}
