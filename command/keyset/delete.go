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

func deleteMatches(c *command.Call) error {
	deleted, err := Delete(c, c.Args[0], c.Args[1])
	c.Reply.Int(deleted)
	return err
}

// Delete deletes the matches of an example. It is one transaction only if a constraint might refuse it, since it must then change nothing.
func Delete(c *command.Call, keyset, example []byte) (deleted int, err error) {
	q, err := NewQuery(c, keyset, example, command.Takes)
	if err != nil {
		return 0, err
	}
	if !c.Tenant.Keysets.Constrains(q.search.Keyset.Pattern) {
		return sum(c, q, deleteInSteps)
	}
	err = c.Atomically(func() error {
		deleted, err = sum(c, q, deleteAtOnce)
		return err
	})
	return deleted, err
}
