package keyset

import (
	"gridis/command"
	"gridis/command/wire"
	"gridis/query"
	"gridis/store"
)

var (
	deleteInSteps = command.NewWritingPart("keyset.delete", QueryFormat, wire.Int, searching((*query.Search).Delete))

	deleteAtOnce = command.NewWritingPart("keyset.delete-at-once", QueryFormat, wire.Int, func(c *command.Call, q *Query, shards store.Shards) (n int, err error) {
		err = c.Writing(shards, func() error {
			n, err = searching((*query.Search).Delete)(c, q, shards)
			return err
		})
		return n, err
	})
)

// deleteMatches is one transaction only if a constraint might refuse it, since it must then change nothing.
func deleteMatches(c *command.Call) error {
	q, err := NewQuery(c, c.Args[0], c.Args[1], command.Takes)
	if err != nil {
		return err
	}
	var deleted int
	if c.Tenant.Keysets.Constrains(q.search.Keyset.Pattern) {
		err = c.Atomically(func() error {
			deleted, err = sum(c, q, deleteAtOnce)
			return err
		})
	} else {
		deleted, err = sum(c, q, deleteInSteps)
	}
	c.Reply.Int(deleted)
	return err
}
