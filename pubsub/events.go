package pubsub

import (
	"bytes"
	"maps"
	"slices"
	"strings"

	"gridis/pubsub/event"
	"gridis/store"
	"gridis/store/codec"
)

// The channels of the grid's events. A keyset's or a timer's name follows a prefix.
const (
	MapPrefix     = "__map__:"
	TimerPrefix   = "__timer__:"
	MemberChannel = "__member__"
)

// IsEventChannel reports whether only the server may publish on a channel.
func IsEventChannel(channel []byte) bool {
	return bytes.HasPrefix(channel, []byte(MapPrefix)) || bytes.HasPrefix(channel, []byte(TimerPrefix)) ||
		string(channel) == MemberChannel
}

// IsQueryChannel reports whether a channel is a continuous query's, which no pattern matches.
func IsQueryChannel(channel []byte) bool {
	name, isMap := bytes.CutPrefix(channel, []byte(MapPrefix))
	return isMap && bytes.IndexByte(name, ':') >= 0
}

// MapVersion changes whenever a name that can receive map events gains its first
// subscriber or loses its last, so that writers can cache who is listening.
func (h *Hub) MapVersion() uint64 { return h.mapVersion.Load() }

// QueryChannels lists the continuous queries that have subscribers.
func (h *Hub) QueryChannels() []string {
	h.mu.RLock()
	defer h.mu.RUnlock()
	return slices.Collect(maps.Keys(h.queries))
}

const maxNewQueries = 128

type newQuery struct {
	name    string
	version uint64
}

// QueryChannelsSince lists the continuous queries that have gained their subscribers after a
// MapVersion. It reports false if that is more than so many versions ago, or than the hub remembers.
func (h *Hub) QueryChannelsSince(version uint64, maxVersions int) (names []string, known bool) {
	h.mu.RLock()
	defer h.mu.RUnlock()
	for _, q := range h.newQueries {
		if q.version > version {
			names = append(names, q.name)
		}
	}
	return names, h.MapVersion()-version <= uint64(min(maxVersions, maxNewQueries))
}

func (h *Hub) noteName(kind Kind, name string, subscribed bool) {
	if kind == Pattern || kind == Channel && strings.HasPrefix(name, MapPrefix) {
		h.mapVersion.Add(1)
	}
	switch {
	case kind != Channel || !IsQueryChannel([]byte(name)):
	case !subscribed:
		delete(h.queries, name)
		h.newQueries = slices.DeleteFunc(h.newQueries, func(q newQuery) bool { return q.name == name })
	default:
		if h.queries == nil {
			h.queries = map[string]struct{}{}
		}
		h.queries[name] = struct{}{}
		h.newQueries = append(slices.Delete(h.newQueries, 0, len(h.newQueries)/maxNewQueries), newQuery{name, h.MapVersion()})
	}
}

// Event is the change that publishes an event if its transaction commits. It
// reaches only subscribers that are an event.Viewer in its audience, and calls them from any goroutine.
func Event(channel, message []byte, audience event.Audience) store.Change {
	c := Message(Channel, channel, message)
	c.Field = audience.Append(nil)
	return c
}

func readAudience(encoded []byte) event.Audience {
	r := codec.Read(encoded)
	return event.ReadAudience(&r)
}
