package processor

import (
	"gridis/command/keyset"
	"gridis/command/wire"
)

// This file is how the inputs and results of the parts go between members.

var jobFormat = wire.Pointer(func(c *wire.Coder, j *job) {
	wire.Bytes(c, &j.Processor)
	wire.List(c, &j.Keys)
	wire.List(c, &j.Args)
	keyset.QueryFormat(c, &j.Query)
})

func tallyFormat(c *wire.Coder, t *tally) {
	wire.Int(c, &t.Processed)
	wire.Int(c, &t.Failed)
	listingFormat(c, &t.Results)
	listingFormat(c, &t.Errors)
	wire.Bool(c, &t.Truncated)
}

func listingFormat(c *wire.Coder, l *listing) {
	wire.List(c, &l.Pairs)
	wire.Int(c, &l.Bytes)
}

func targetFormat(c *wire.Coder, t *target) {
	wire.Text(c, &t.Name)
	wire.Int(c, &t.Version)
}
