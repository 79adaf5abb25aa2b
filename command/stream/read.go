package stream

import (
	"slices"
	"time"

	"gridis/command"
	"gridis/resp"
	"gridis/store"
	"gridis/store/stream"
)

const (
	errUnbalanced resp.Error = "ERR Unbalanced 'xread' list of streams: for each stream key an ID, '+', or '$' must be specified."
	errNewOnly    resp.Error = "ERR The > ID can be specified only when calling XREADGROUP using the GROUP <group> <consumer> option."
)

func errGroupOnly(option string) error {
	return resp.Error("ERR The " + option + " option is only supported by XREADGROUP. You called XREAD instead.")
}

// keysAfterStreams must find the keys that reading.parse does.
var keysAfterStreams = []command.Keys{{Access: command.Reads, Find: func(args [][]byte) (first, end int) {
	for i := 0; i < len(args); i++ {
		switch {
		case command.Is(args[i], "COUNT") || command.Is(args[i], "BLOCK") || command.Is(args[i], "CLAIM"):
			i++
		case command.Is(args[i], "GROUP"):
			i += 2
		case command.Is(args[i], "STREAMS") && (len(args)-i)%2 == 1:
			return i + 1, i + 1 + (len(args)-i)/2
		case !command.Is(args[i], "NOACK"):
			return 0, 0
		}
	}
	return 0, 0
}}}

// reading is an XREAD or an XREADGROUP.
type reading struct {
	keys, ids [][]byte
	count     int64 // for each stream, or 0 for no limit
	blocks    bool
	timeout   time.Duration
	waiting   bool // the first try is over

	grouped         bool
	group, consumer []byte
	noAck, claims   bool
	minIdle         int64 // of the pending messages that it claims
}

func readStreams(c *command.Call) error { return reading{}.run(c) }

func readAsGroup(c *command.Call) error { return reading{grouped: true}.run(c) }

func (r reading) run(c *command.Call) error {
	if err := r.parse(c); err != nil {
		return err
	}
	if r.blocks {
		return r.await(c)
	}
	done, err := r.try(c)
	if !done {
		c.Reply.NullArray()
	}
	return err
}

func (r *reading) parse(c *command.Call) error {
	named := false
	o := command.ReadOptions(c.Args)
	for o.More() && !o.AcceptBefore("STREAMS", 1) {
		switch {
		case o.AcceptBefore("COUNT", 1):
			r.count = max(o.Int(), 0)
		case o.AcceptBefore("BLOCK", 1):
			timeout, err := c.Timeout(o.Next(), command.Milliseconds)
			r.blocks, r.timeout = true, timeout
			o.Fail(err)
		case o.AcceptBefore("GROUP", 2):
			named, r.group, r.consumer = true, o.Next(), o.Next()
			if !r.grouped {
				return errGroupOnly("GROUP")
			}
		case o.AcceptBefore("CLAIM", 1):
			if !r.grouped {
				return errGroupOnly("CLAIM")
			}
			r.claims, r.minIdle = true, o.IntOr("ERR min-idle-time is not an integer or out of range")
			if r.minIdle < 0 {
				o.Fail(resp.Error("ERR min-idle-time must be a positive integer"))
			}
		case o.Accept("NOACK"):
			r.noAck = true
			if !r.grouped {
				return errGroupOnly("NOACK")
			}
		default:
			return command.ErrSyntax
		}
	}
	switch rest := o.Rest(); {
	case o.Err() != nil:
		return o.Err()
	case len(rest) == 0:
		return command.ErrSyntax
	case len(rest)%2 != 0 && r.grouped:
		return errUnbalancedGroup
	case len(rest)%2 != 0:
		return errUnbalanced
	case r.grouped && !named:
		return errNoGroupOption
	default:
		r.keys, r.ids = rest[:len(rest)/2], rest[len(rest)/2:]
		return nil
	}
}

func (r reading) await(c *command.Call) error {
	r.waiting = c.Retried()
	return c.Await(command.Wait{
		Keys: r.keys, Kind: store.Stream, Timeout: r.timeout,
		AnyChange: r.grouped, // the loss of its stream or its group ends the wait
		Try: func() (done bool, err error) {
			if done, err = r.try(c); !done && err == nil && !r.waiting {
				r.beginWaiting(c)
			}
			return done, err
		},
		TimedOut: func() { c.Reply.NullArray() },
	})
}

// beginWaiting pins each $ to the present end of its stream.
func (r *reading) beginWaiting(c *command.Call) {
	r.waiting, r.ids = true, slices.Clone(r.ids)
	for i, id := range r.ids {
		if string(id) == "$" {
			s := stream.Stream{Entry: c.Tx.Peek(c.Tx.DB(), r.keys[i])}
			r.ids[i] = s.State().LastID.AppendTo(nil)
			c.Pin(len(c.Args)-len(r.ids)+i, r.ids[i])
		}
	}
}
