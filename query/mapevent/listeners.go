package mapevent

import (
	"math"
	"slices"

	"gridis/internal/glob"
	"gridis/pubsub"
	"gridis/query/example"
)

// listeners is what the hub's subscriptions ask of each keyset. It never changes.
type listeners struct {
	version   uint64 // the hub's
	byKeyset  map[string]hearing
	byExample map[*example.Example]*Channel
	byName    map[string]*Channel // the continuous queries
}

type hearing struct {
	channel  []byte       // the keyset's own, or nil if nobody hears it
	examples *example.Set // nil if it has no continuous query
}

func (f *Feed) current() *listeners {
	if l := f.listeners.Load(); l.version == f.hub.MapVersion() {
		return l
	}
	return f.survey(false)
}

func (f *Feed) survey(keysetsChanged bool) *listeners {
	f.surveying.Lock()
	defer f.surveying.Unlock()
	old, version := f.listeners.Load(), f.hub.MapVersion()
	if old.version == version && !keysetsChanged {
		return old
	}
	l := &listeners{version, map[string]hearing{}, map[*example.Example]*Channel{}, map[string]*Channel{}}
	patterns := f.hub.Names(pubsub.Pattern)
	for _, k := range f.keysets.All() {
		channel := []byte(Journal(k.Name))
		if f.hub.Subscribers(pubsub.Channel, channel) > 0 || slices.ContainsFunc(patterns, func(p string) bool { return glob.Match(p, channel) }) {
			l.byKeyset[k.Name] = hearing{channel: channel}
		}
	}
	examples := map[string][]*example.Example{}
	for _, name := range f.hub.QueryChannels() {
		// Transactions that are under way know a query by its Example, so that must stay the same.
		ch := old.byName[name]
		if ch == nil {
			// The limits were applied when it was subscribed to.
			ch, _ = ParseChannel([]byte(name), example.Rules{MaxBytes: math.MaxInt32, MaxDepth: math.MaxInt32})
		}
		if ch != nil {
			examples[ch.Keyset] = append(examples[ch.Keyset], ch.example)
			l.byExample[ch.example], l.byName[name] = ch, ch
		}
	}
	for keyset, some := range examples {
		l.byKeyset[keyset] = hearing{l.byKeyset[keyset].channel, example.NewSet(some)}
	}
	f.listeners.Store(l)
	return l
}
