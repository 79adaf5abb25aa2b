package stream

import (
	"math"

	"gridis/command"
	"gridis/resp"
	"gridis/store/stream"
)

const (
	errIDCount   resp.Error = "ERR Number of IDs must be a positive integer"
	errTooFewIDs resp.Error = "ERR The `numids` parameter must match the number of arguments"
)

// What XDELEX and XACKDEL say of each ID.
const (
	notFound    = -1
	removed     = 1
	stillNeeded = 2
)

func remove(c *command.Call) error {
	s, err := open(c)
	if err != nil {
		return err
	}
	ids, err := appendIDs(make([]stream.ID, 0, fewIDs), c.Args[1:])
	if err != nil && s.Exists() {
		return err
	}
	count := 0
	for _, id := range ids {
		if s.Remove(id) {
			count++
		}
	}
	c.Reply.Int(count)
	return nil
}

func removeEach(c *command.Call) error {
	s, err := open(c)
	if err != nil {
		return err
	}
	references, ids, err := readRemoval(c.Args[1:], s.Exists(), make([]stream.ID, 0, fewIDs))
	if err != nil {
		return err
	}
	if references == stream.DropReferences {
		c.Tx.Label(noEvent)
		for _, id := range ids {
			s.ForgetPending(id)
		}
	}
	c.Tx.Label(eventRemove)
	c.Reply.Array(len(ids))
	for _, id := range ids {
		switch {
		case references == stream.OnlyIfAcked && s.Needed(id):
			c.Reply.Int(stillNeeded)
		case s.Remove(id):
			c.Reply.Int(removed)
		default:
			c.Reply.Int(notFound)
		}
	}
	return nil
}

func acknowledgeAndRemove(c *command.Call) error {
	s, err := open(c)
	if err != nil {
		return err
	}
	group := c.Args[1]
	_, found := s.Group(group)
	references, ids, err := readRemoval(c.Args[2:], found, make([]stream.ID, 0, fewIDs))
	if err != nil {
		return err
	}
	c.Tx.Label(noEvent)
	c.Reply.Array(len(ids))
	doomed := ids[:0] // they go last, so as to make one event
	for _, id := range ids {
		switch {
		case !s.RemovePending(group, id):
			c.Reply.Int(notFound)
		case references == stream.OnlyIfAcked && s.Needed(id):
			c.Reply.Int(stillNeeded)
		default:
			if references == stream.DropReferences {
				s.ForgetPending(id)
			}
			doomed = append(doomed, id)
			c.Reply.Int(removed)
		}
	}
	c.Tx.Label(eventRemove)
	for _, id := range doomed {
		s.Remove(id)
	}
	return nil
}

// readRemoval parses idsSyntax, and appends to ids. Where there is nothing to
// remove from, any word will do for an ID, and stands for one that is never found.
func readRemoval(args [][]byte, exists bool, ids []stream.ID) (stream.References, []stream.ID, error) {
	var references referencesOption
	var words [][]byte
	o := command.ReadOptions(args)
	for o.More() {
		if o.AcceptBefore("IDS", 1) {
			count := o.IntIn(1, math.MaxInt64, errIDCount)
			if count > int64(len(o.Rest())) {
				o.Fail(errTooFewIDs)
			}
			words = o.Take(count)
		} else if !references.accept(&o) {
			o.Fail(command.ErrSyntax)
		}
	}
	if o.Err() != nil {
		return 0, nil, o.Err()
	}
	if !exists {
		return references.References, make([]stream.ID, len(words)), nil
	}
	ids, err := appendIDs(ids, words)
	return references.References, ids, err
}
