// Package mapevent turns what becomes of keysets' entries into events: for
// subscribers, for continuous queries and for journals.
package mapevent

import (
	"sync"
	"sync/atomic"

	"gridis/pubsub"
	"gridis/pubsub/event"
	"gridis/pubsub/journal"
	"gridis/query"
	"gridis/query/example"
	"gridis/store"
)

// Feed is a tenant's query.Listener. It only adds change records to the
// transaction, so its events are stored, sent and dropped along with the writes.
type Feed struct {
	keysets  *query.Registry
	hub      *pubsub.Hub
	journals *journal.Set

	maxValueBytes atomic.Int64
	listeners     atomic.Pointer[listeners]
	surveying     sync.Mutex
}

// NewFeed listens to a registry.
func NewFeed(keysets *query.Registry, hub *pubsub.Hub, journals *journal.Set) *Feed {
	f := &Feed{keysets: keysets, hub: hub, journals: journals}
	f.listeners.Store(new(listeners))
	keysets.Listen(f)
	return f
}

// SetMaxValueBytes limits the attributes that an event shows as old, and as new.
func (f *Feed) SetMaxValueBytes(n int) { f.maxValueBytes.Store(int64(n)) }

// MaxStateBytes implements query.Listener.
func (f *Feed) MaxStateBytes() int { return int(f.maxValueBytes.Load()) }

// Journal is the name of a keyset's journal, which is also that of its channel.
func Journal(keyset string) string { return pubsub.MapPrefix + keyset }

// Defined implements query.Listener. A replay has the journal's own records to follow.
func (f *Feed) Defined(tx *store.Tx, name string, k *query.Keyset) {
	f.survey(true)
	switch {
	case tx.Replaying():
	case k == nil:
		f.journals.Resize(tx, Journal(name), 0)
	default:
		f.journals.Resize(tx, Journal(name), k.JournalBytes)
	}
}

// Interest implements query.Listener.
func (f *Feed) Interest(k *query.Keyset) (examples *example.Set, interested bool) {
	h := f.current().byKeyset[k.Name]
	return h.examples, h.channel != nil || h.examples != nil || k.JournalBytes > 0
}

// Changed implements query.Listener.
func (f *Feed) Changed(tx *store.Tx, transitions []query.Transition) {
	l := f.current()
	var buffer []byte
	for i := range transitions {
		t := &transitions[i]
		c := change{time: tx.Now(), cause: t.Cause, db: t.DB, key: t.Key, before: t.Before, after: t.After}
		lane := store.ShardOf(t.Key)
		if t.Cause.Clears() {
			lane = tx.Locked() // in a spread tenant, each member flushes only the shards that it leads
		}
		c.id = f.journals.IDs.Next(c.time, lane.First())
		publish := func(channel []byte, suffix, kind string) {
			buffer = c.appendJSON(buffer[:0], suffix, kind)
			tx.EmitUnderKey(pubsub.Event(channel, buffer, c.audience()))
			tx.Work(8 + len(buffer)/64)
		}
		// A journal begins and ends with its keyset, so its readers find an error or a gap instead.
		if t.Keyset.JournalBytes > 0 && t.Cause != query.Dropped && t.Cause != query.Created {
			buffer = c.appendRecord(buffer[:0])
			f.journals.Append(tx, Journal(t.Keyset.Name), journal.Entry{ID: c.id, Body: buffer})
			tx.Work(8 + len(buffer)/256)
		}
		switch channel := l.byKeyset[t.Keyset.Name].channel; {
		case t.Cause == query.Dropped: // l has no channel for a keyset that is gone
			publish([]byte(Journal(t.Keyset.Name)), "", c.cause.String())
		case channel != nil && t.Cause != query.Created:
			publish(channel, "", c.cause.String())
		}
		for _, n := range t.Concerned() {
			if ch, kind := l.channelOf(t.Examples.All()[n]), c.kindInQuery(t.Before.Matches(n), t.After.Matches(n)); ch != nil && kind != "" {
				publish(ch.name, ch.suffix, kind)
			}
		}
	}
}

func (c *change) audience() event.Audience {
	if c.cause.Clears() {
		return event.Audience{}
	}
	return event.Audience{Keys: [][]byte{c.key}}
}
