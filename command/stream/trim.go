package stream

import (
	"cmp"

	"gridis/command"
	"gridis/resp"
	"gridis/store/stream"
)

const (
	errTwoThresholds resp.Error = "ERR syntax error, MAXLEN and MINID options at the same time are not compatible"
	errNoThreshold   resp.Error = "ERR syntax error, XTRIM must be called with a trimming strategy"
	errLimitAlone    resp.Error = "ERR syntax error, LIMIT cannot be used without specifying a trimming strategy"
	errLimitExact    resp.Error = "ERR syntax error, LIMIT cannot be used without the special ~ option"
	errMaxLen        resp.Error = "ERR The MAXLEN argument must be >= 0."
	errLimit         resp.Error = "ERR The LIMIT argument must be >= 0."
)

func trim(c *command.Call) error {
	var t trimOptions
	o := command.ReadOptions(c.Args[1:])
	for o.More() {
		if !t.accept(&o) {
			o.Fail(command.ErrSyntax)
		}
	}
	if !t.given && t.Limit == 0 {
		o.Fail(errNoThreshold)
	}
	o.Fail(t.finish(c))
	if o.Err() != nil {
		return o.Err()
	}
	s, err := open(c)
	if err != nil {
		return err
	}
	c.Reply.Int(s.Trim(t.Trimming))
	return nil
}

// trimOptions are those that XADD and XTRIM share.
type trimOptions struct {
	stream.Trimming
	given, limited bool
	references     referencesOption
}

// accept takes the next option if it is one of them.
func (t *trimOptions) accept(o *command.Options) bool {
	switch {
	case o.AcceptBefore("MAXLEN", 1):
		t.beginThreshold(o)
		t.MaxLen = nextNatural(o, errMaxLen)
	case o.AcceptBefore("MINID", 1):
		t.beginThreshold(o)
		t.ByID, t.MinID = true, nextID(o)
	case o.AcceptBefore("LIMIT", 1):
		t.limited, t.Limit = true, nextNatural(o, errLimit)
	default:
		return t.references.accept(o)
	}
	return true
}

func (t *trimOptions) beginThreshold(o *command.Options) {
	if t.given {
		o.Fail(errTwoThresholds)
	}
	t.given, t.WholeChunks = true, o.AcceptBefore("~", 1)
	if !t.WholeChunks {
		o.AcceptBefore("=", 1)
	}
}

// finish checks the options together, and fills in the defaults.
func (t *trimOptions) finish(c *command.Call) error {
	const defaultChunks, maxDefault, usualChunk = 100, 1_000_000, 100
	t.References = t.references.References
	switch {
	case t.Limit != 0 && !t.given:
		return errLimitAlone
	case t.limited && !t.WholeChunks:
		return errLimitExact
	case !t.limited && t.WholeChunks:
		t.Limit = defaultChunks * min(cmp.Or(c.Tx.Packing().StreamChunkEntries, usualChunk), maxDefault/defaultChunks)
	}
	return nil
}
