package event

import (
	"gridis/command/wire"
	"gridis/pubsub/journal"
)

// This file is how the inputs and results of the parts go between members.

var cursorFormat = wire.Opaque(journal.Cursor.String, journal.ParseCursor)

func placeFormat(c *wire.Coder, p *place) {
	wire.Text(c, &p.Journal)
	cursorFormat(c, &p.Cursor)
}

func pageFormat(c *wire.Coder, p *journal.Page) {
	cursorFormat(c, &p.Start)
	wire.Slice(entryFormat)(c, &p.Entries)
	wire.Bool(c, &p.More)
	wire.Bool(c, &p.Gap)
	wire.Int(c, &p.Shards)
}

func entryFormat(c *wire.Coder, e *journal.Entry) {
	wire.Int(c, &e.ID)
	wire.Bytes(c, &e.Body)
}
