package stream

import (
	"bytes"

	"gridis/command"
	"gridis/resp"
	"gridis/store/stream"
)

const (
	errZeroID     resp.Error = "ERR The ID specified in XADD must be greater than 0-0"
	errOutOfOrder resp.Error = "ERR The ID specified in XADD is equal or smaller than the target stream top item"
	errExhausted  resp.Error = "ERR The stream has exhausted the last possible ID, unable to add more items"
	errTooLarge   resp.Error = "ERR Elements are too large to be stored"
)

func add(c *command.Call) error {
	var t trimOptions
	var token tokenOption
	mustExist := false
	o := command.ReadOptions(c.Args[1:])
	for o.More() && len(o.Rest()[0]) > 1 {
		if o.Accept("NOMKSTREAM") {
			mustExist = true
		} else if !t.accept(&o) && !token.accept(&o) {
			break
		}
	}
	var wanted newID
	if o.More() {
		o.Fail(wanted.parse(o.Next()))
		if token.given() && !wanted.anyTime && !isCopy(c.Tx) {
			o.Fail(resp.Error("ERR syntax error, IDMP/IDMPAUTO can be used only with auto-generated IDs"))
		}
	}
	o.Fail(t.finish(c))
	words := o.Rest()
	switch {
	case o.Err() != nil:
		return o.Err()
	case len(words) == 0 || len(words)%2 != 0:
		return c.ErrArity()
	case wanted == newID{}:
		return errZeroID
	}

	s, err := open(c)
	if err != nil {
		return err
	}
	if mustExist && !s.Exists() {
		c.Reply.Null()
		return nil
	}
	if id, known := token.recall(&s, words); known {
		replyID(c.Reply, id)
		return nil
	}
	last := s.State().LastID
	if last == stream.MaxID {
		return errExhausted
	}
	id := wanted.after(last, c.Tx.Now())
	switch s.Append(id, words) {
	case stream.ErrOutOfOrder:
		return errOutOfOrder
	case stream.ErrTooLarge:
		return errTooLarge
	}
	if token.given() {
		token.ID = id
		s.Remember(token.Token)
	}
	if t.given {
		c.Tx.Label(eventTrim)
		s.Trim(t.Trimming)
	}
	replyID(c.Reply, id)
	return nil
}

// newID is the ID that XADD asks for, with * for the whole or for the sequence.
type newID struct {
	stream.ID
	anyTime, anySequence bool
}

func (n *newID) parse(arg []byte) (err error) {
	if n.anyTime = string(arg) == "*"; n.anyTime {
		return nil
	}
	arg, n.anySequence = bytes.CutSuffix(arg, []byte("-*"))
	if n.anySequence && bytes.IndexByte(arg, '-') >= 0 {
		return errID
	}
	n.ID, err = parseID(arg)
	return err
}

// after returns the ID for a message that follows last. The stream may still refuse it as too small.
func (n *newID) after(last stream.ID, now int64) stream.ID {
	switch {
	case n.anyTime && last.Time < uint64(now):
		return stream.ID{Time: uint64(now)}
	case n.anyTime:
		next, _ := last.Next()
		return next
	case n.anySequence && n.Time == last.Time:
		return stream.ID{Time: last.Time, Sequence: last.Sequence + 1}
	}
	return n.ID
}
