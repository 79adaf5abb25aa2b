// Package keyspace publishes Redis's keyspace notifications, from change records.
package keyspace

import (
	"fmt"
	"slices"
	"strings"
	"sync/atomic"

	"gridis/store"
)

// Notifier is one tenant's notifications.
type Notifier struct {
	store   *store.Store
	classes atomic.Pointer[classes] // nil while they are off
}

// classes is the letters of notify-keyspace-events, with A spelled out.
type classes string

func (c classes) has(letter byte) bool { return strings.IndexByte(string(c), letter) >= 0 }

func (c classes) namesSubkeys() bool {
	return c.has('h') && strings.ContainsAny(string(c), subkeyLetters)
}

var classOfKind = [...]byte{
	store.String: '$', store.List: 'l', store.Set: 's', store.SortedSet: 'z', store.Hash: 'h', store.Stream: 't', store.JSON: 'd', store.Array: 'a',
	store.VectorSet: 0, // as in Redis, its commands have no events of their own
}

// NewNotifier returns one that is off.
func NewNotifier(s *store.Store) *Notifier { return &Notifier{store: s} }

// Configure chooses the notifications by their letters.
func (n *Notifier) Configure(letters string) {
	var wanted *classes
	if strings.ContainsAny(letters, "KE"+subkeyLetters) {
		wanted = new(classes(letters))
	}
	wanted.needs(n.store.Demand)
	n.classes.Swap(wanted).needs(n.store.Withdraw)
}

func (c *classes) needs(detail func(store.Detail)) {
	if c == nil {
		return
	}
	detail(store.Keys)
	if c.namesSubkeys() {
		detail(store.Values)
	}
	if c.has('m') {
		detail(store.Misses)
	}
}

// IsOn reports whether any notifications are wanted.
func (n *Notifier) IsOn() bool { return n.classes.Load() != nil }

// Read gives send each of a transaction's notifications.
func (n *Notifier) Read(changes []store.Change, send func(channel, message []byte)) {
	wanted := n.classes.Load()
	if wanted == nil {
		return
	}
	for i := range changes {
		c, last := &changes[i], &changes[max(i-1, 0)]
		publish := func(class byte, event string) {
			if wanted.has(class) {
				wanted.notify(c, event, send)
			}
		}
		if c.Op == store.OpMiss {
			publish('m', "keymiss")
		}
		if !c.Op.OnEntry() || c.Event == "" || store.IsStaged(c.DB) || i > 0 && c.Repeats(last) {
			continue
		}
		if replaced := replacedKind(changes[max(i-2, 0):i], c); replaced != store.None {
			publish('o', "overwritten")
			if replaced != c.Kind {
				publish('c', "type_changed")
			}
		} else if c.Was == store.None {
			publish('n', "new")
		}
		publish(classOf(c), c.Event)
		if c.Op >= store.OpElement && classOf(c) == 'h' && wanted.namesSubkeys() {
			wanted.notifySubkeys(changes[i:], send)
		}
	}
}

// replacedKind is what a key held, if a change overwrites it. A move clears its destination before it records its source's departure.
func replacedKind(earlier []store.Change, c *store.Change) store.Kind {
	if c.Op == store.OpPut {
		return c.Was
	}
	for _, last := range slices.Backward(earlier) {
		if last.DB != c.DB || string(last.Key) != string(c.Key) {
			continue
		}
		if last.Op == store.OpDelete && last.Event == "" {
			return last.Kind
		}
		break
	}
	return store.None
}

func classOf(c *store.Change) byte {
	switch {
	case c.Event == store.EventExpired:
		return 'x'
	case c.Event == store.EventEvicted:
		return 'e'
	case c.Op == store.OpDelete && c.Event != store.EventDelete: // a type's own way to delete
	case c.Event == "restore" || store.OpDelete <= c.Op && c.Op <= store.OpCopyIn:
		return 'g'
	}
	return classOfKind[c.Kind]
}

func (c classes) notify(change *store.Change, event string, send func(channel, message []byte)) {
	if c.has('K') {
		send(fmt.Appendf(nil, "__keyspace@%d__:%s", change.DB, change.Key), []byte(event))
	}
	if c.has('E') {
		send(fmt.Appendf(nil, "__keyevent@%d__:%s", change.DB, event), change.Key)
	}
}
