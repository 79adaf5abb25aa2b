package keyspace

import (
	"bytes"
	"fmt"

	"gridis/store"
)

// subkeyLetters are those of the notifications that also name the fields of a hash.
const subkeyLetters = "STIV"

// notifySubkeys tells of the fields that one event has changed. That event's changes come first among these.
func (c classes) notifySubkeys(changes []store.Change, send func(channel, message []byte)) {
	first, end := &changes[0], 1
	for end < len(changes) && changes[end].Repeats(&changes[end-1]) {
		end++
	}
	var list []byte
	for i := range changes[:end] {
		list = fmt.Appendf(list, ",%d:%s", len(changes[i].Field), changes[i].Field)
	}
	list = list[1:]
	tell := func(message []byte, channel string, parts ...any) {
		send(fmt.Appendf(nil, channel, parts...), message)
	}
	db, key, event := first.DB, first.Key, first.Event
	if c.has('S') {
		tell(fmt.Appendf(nil, "%s|%s", event, list), "__subkeyspace@%d__:%s", db, key)
	}
	if c.has('T') {
		tell(fmt.Appendf(nil, "%d:%s|%s", len(key), key, list), "__subkeyevent@%d__:%s", db, event)
	}
	if c.has('I') && bytes.IndexByte(key, '\n') < 0 { // or the channel would not say where the key ends
		for i := range changes[:end] {
			tell([]byte(event), "__subkeyspaceitem@%d__:%s\n%s", db, key, changes[i].Field)
		}
	}
	if c.has('V') {
		tell(list, "__subkeyspaceevent@%d__:%s|%s", db, event, key)
	}
}
