package mapevent

import (
	"cmp"
	"math"
	"slices"

	"gridis/internal/glob"
	"gridis/pubsub"
	"gridis/query/example"
)

// listeners is what the hub's subscriptions ask of each keyset. It never changes.
//
// With many continuous queries, a survey of them all after each subscription would hold up the next write. So until
// enough has changed, it takes the last full survey as its base, and adds the new ones. Those that have ended stay in
// the base, and publish to nobody.
type listeners struct {
	version   uint64 // the hub's
	byKeyset  map[string]hearing
	byExample map[*example.Example]*Channel
	byName    map[string]*Channel // the continuous queries
	base      *listeners          // nil if this is a full survey
}

func (l *listeners) channelOf(e *example.Example) *Channel {
	if ch := l.byExample[e]; ch != nil || l.base == nil {
		return ch
	}
	return l.base.byExample[e]
}

func (l *listeners) named(name string) *Channel {
	if ch := l.byName[name]; ch != nil || l.base == nil {
		return ch
	}
	return l.base.byName[name]
}

// queriesToSurvey gives l a base if it may have one, and lists the continuous queries that it must add.
func (f *Feed) queriesToSurvey(l, old *listeners, keysetsChanged bool) []string {
	const queriesPerChange = 16
	base := cmp.Or(old.base, old)
	names, known := f.hub.QueryChannelsSince(base.version, len(base.byName)/queriesPerChange)
	if !known || len(base.byName) == 0 || keysetsChanged {
		return f.hub.QueryChannels()
	}
	l.base = base
	for keyset, h := range base.byKeyset {
		l.byKeyset[keyset] = hearing{l.byKeyset[keyset].channel, h.examples}
	}
	return slices.DeleteFunc(names, func(name string) bool { return base.byName[name] != nil })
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
	l := &listeners{version, map[string]hearing{}, map[*example.Example]*Channel{}, map[string]*Channel{}, nil}
	patterns := f.hub.Names(pubsub.Pattern)
	for _, k := range f.keysets.All() {
		channel := []byte(Journal(k.Name))
		if f.hub.Subscribers(pubsub.Channel, channel) > 0 || slices.ContainsFunc(patterns, func(p string) bool { return glob.Match(p, channel) }) {
			l.byKeyset[k.Name] = hearing{channel: channel}
		}
	}
	examples := map[string][]*example.Example{}
	for _, name := range f.queriesToSurvey(l, old, keysetsChanged) {
		// Transactions that are under way know a query by its Example, so that must stay the same.
		ch := old.named(name)
		if ch == nil || ch.schema != f.keysets.SchemaOf(ch.Keyset) {
			// The limits were applied when it was subscribed to.
			ch, _ = ParseChannel([]byte(name), f.keysets, example.Rules{MaxBytes: math.MaxInt32, MaxDepth: math.MaxInt32})
		}
		if ch != nil {
			examples[ch.Keyset] = append(examples[ch.Keyset], ch.example)
			l.byExample[ch.example], l.byName[name] = ch, ch
		}
	}
	for keyset, some := range examples {
		h := l.byKeyset[keyset]
		l.byKeyset[keyset] = hearing{h.channel, h.examples.With(some)}
	}
	f.listeners.Store(l)
	return l
}
