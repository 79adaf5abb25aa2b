package journal

import (
	"encoding/base64"
	"fmt"
	"slices"

	"gridis/pubsub/event"
	"gridis/store"
	"gridis/store/codec"
)

// Cursor is a place in a journal. Clients must treat its text as opaque.
type Cursor struct {
	word   string // "0" or "$", until a journal makes the place concrete
	origin int64
	passed [store.ShardCount]event.ID // the last entry read from each lane
}

// The cursors that a reader may start from. Neither ever finds a gap.
var (
	Oldest = Cursor{word: "0"}
	Now    = Cursor{word: "$"}
)

// Pass moves the cursor past an entry.
func (c *Cursor) Pass(id event.ID) { c.passed[id.Shard()] = id }

// ParseCursor reads what String wrote.
func ParseCursor(text string) (Cursor, error) {
	if text == Oldest.word || text == Now.word {
		return Cursor{word: text}, nil
	}
	const maxLength = 16 * (1 + store.ShardCount)
	record, _ := base64.RawURLEncoding.DecodeString(text[:min(len(text), maxLength)])
	r := codec.Read(record)
	r.Int() // the check, which String repeats
	c := Cursor{origin: r.Int()}
	for id := event.ID(0); len(r.Rest()) > 0; {
		id += event.ID(r.Int())
		if id > 0 {
			c.Pass(id)
		}
	}
	if c.String() != text {
		return Cursor{}, fmt.Errorf("invalid cursor '%.64s': use 0, $ or one from an earlier reply", text)
	}
	return c, nil
}

// String writes the IDs in order, each as its distance from the one before. Their count shows a cursor that was cut short.
func (c Cursor) String() string {
	if c.word != "" {
		return c.word
	}
	ids := slices.DeleteFunc(c.passed[:], func(id event.ID) bool { return id == 0 })
	slices.Sort(ids)
	r, before := codec.Record(nil).Int(int64(len(ids))).Int(c.origin), event.ID(0)
	for _, id := range ids {
		r, before = r.Int(int64(id-before)), id
	}
	return base64.RawURLEncoding.EncodeToString(r)
}
