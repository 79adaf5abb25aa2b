package stream

import (
	"cmp"

	"gridis/command"
	"gridis/resp"
	"gridis/store/stream"
)

const (
	errAddedNegative   resp.Error = "ERR entries_added must be positive"
	errAddedTooFew     resp.Error = "ERR The entries_added specified in XSETID is smaller than the target stream length"
	errBelowTop        resp.Error = "ERR The ID specified in XSETID is smaller than the target stream top item"
	errBelowDeleted    resp.Error = "ERR The ID specified in XSETID is smaller than current max_deleted_entry_id"
	errBelowNewDeleted resp.Error = "ERR The ID specified in XSETID is smaller than the provided max_deleted_entry_id"
)

func setState(c *command.Call) error {
	o := command.ReadOptions(c.Args[1:])
	last, added := nextID(&o), stream.Unknown
	var maxDeleted stream.ID
	for o.More() {
		switch {
		case o.Accept("ENTRIESADDED"):
			added = nextNatural(&o, errAddedNegative)
		case o.Accept("MAXDELETEDID"):
			if maxDeleted = nextID(&o); last.Less(maxDeleted) {
				o.Fail(errBelowNewDeleted)
			}
		default:
			o.Fail(command.ErrSyntax)
		}
	}
	if o.Err() != nil {
		return o.Err()
	}
	s, err := openExisting(c, command.ErrNoKey)
	if err != nil {
		return err
	}
	state := s.State()
	switch top, _ := s.Last(); {
	case last.Less(state.MaxDeletedID):
		return errBelowDeleted
	case last.Less(top.ID):
		return errBelowTop
	case added != stream.Unknown && added < s.Len():
		return errAddedTooFew
	case added != stream.Unknown:
		state.Added = int64(added)
	}
	state.LastID, state.MaxDeletedID = last, cmp.Or(maxDeleted, state.MaxDeletedID)
	s.SetState(state)
	c.Reply.OK()
	return nil
}
