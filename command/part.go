package command

import (
	"bytes"
	"encoding/gob"
	"errors"

	"gridis/resp"
	"gridis/store"
	"gridis/tenant"
)

// Part is work that a command has done where the data is. On a single node, and
// at the leader of a whole tenant, that is a plain call. Otherwise each member that leads
// some of the shards gets the request and a copy of In's exported fields.
type Part[In, Out any] struct {
	name   string
	writes bool
	run    func(c *Call, in In, shards store.Shards) (Out, error)
}

// parts is filled as the program starts.
var parts = map[string]remotePart{}

type remotePart struct {
	writes bool
	run    func(c *Call, input []byte, shards store.Shards) ([]byte, error)
}

// NewPart declares a Part that changes nothing, and so may be run again. It takes its own locks.
func NewPart[In, Out any](name string, run func(*Call, In, store.Shards) (Out, error)) *Part[In, Out] {
	return (&Part[In, Out]{name, false, run}).register()
}

// NewWritingPart declares one that must not.
func NewWritingPart[In, Out any](name string, run func(*Call, In, store.Shards) (Out, error)) *Part[In, Out] {
	return (&Part[In, Out]{name, true, run}).register()
}

func (p *Part[In, Out]) register() *Part[In, Out] {
	parts[p.name] = remotePart{p.writes, func(c *Call, input []byte, shards store.Shards) ([]byte, error) {
		in, err := decode[In](input)
		if err != nil {
			return nil, err
		}
		out, err := p.run(c, in, shards)
		if err != nil {
			return nil, err
		}
		return encode(out)
	}}
	return p
}

// Coordinates reports whether the command runs apart from its data, which it reaches only by Parts or Relay.
func (c *Call) Coordinates() bool {
	manner := c.Client.at.manner
	return c.Engine.Cluster != nil && !c.Nested() && (manner == here || manner == atDefiner)
}

// Gather returns a result for each of some sets of shards, which together are those given, or else fails.
func (p *Part[In, Out]) Gather(c *Call, in In, shards store.Shards) ([]Out, error) {
	if !c.Coordinates() {
		out, err := p.run(c, in, shards)
		return []Out{out}, err
	}
	return p.gather(c, in, shards, scattering{tenant: c.Tenant})
}

// GatherFrom is Gather over another tenant's shards, for a command that Coordinates. The part must itself check that they are led.
func (p *Part[In, Out]) GatherFrom(c *Call, t *tenant.Tenant, in In) ([]Out, error) {
	return p.gather(c, in, store.AllShards, scattering{tenant: t})
}

// Race is Gather for a part that blocks, in a command that Coordinates. Once one member has answered, the others time out.
func (p *Part[In, Out]) Race(c *Call, in In, shards store.Shards) ([]Out, error) {
	return p.gather(c, in, shards, scattering{tenant: c.Tenant, race: true})
}

func (p *Part[In, Out]) gather(c *Call, in In, shards store.Shards, s scattering) (results []Out, err error) {
	input, err := encode(in)
	if err != nil {
		return nil, err
	}
	s.order = func(store.Shards) *order { return &order{words: c.Words, part: p.name, input: input, writes: p.writes} }
	orders, err := c.Client.scatter(shards, s)
	for _, o := range orders {
		if err = errors.Join(err, o.failure()); err != nil {
			return nil, ReplyFor(err)
		}
		encoded, _, _ := resp.NextToken(o.reply)
		var out Out
		out, err = decode[Out](encoded.Text)
		results = append(results, out)
	}
	return results, err
}

func (o *order) failure() error {
	if len(o.reply) == 0 {
		return errSilent
	}
	if err := errorIn(o.reply); err != "" {
		return err
	}
	return nil
}

// box lets gob take a value of any type, even a nil or empty one.
type box[T any] struct{ Value T }

func encode[T any](value T) ([]byte, error) {
	var encoded bytes.Buffer
	err := gob.NewEncoder(&encoded).Encode(box[T]{value})
	return encoded.Bytes(), err
}

func decode[T any](encoded []byte) (T, error) {
	var b box[T]
	err := gob.NewDecoder(bytes.NewReader(encoded)).Decode(&b)
	return b.Value, err
}

// servePart runs a Part for a shadow.
func (cl *Client) servePart(r Request, o *order) error {
	part, c, served := parts[o.part], &cl.call, o.shards
	if o.manner != share {
		served = 0 // they are another tenant's
	}
	if !cl.tenant.Store.Led().Covers(served) {
		return tenant.ErrStandby
	}
	// The only requests that a part makes are a processor's, which keep to its entry's slot by themselves.
	cl.at, cl.tx.Serves, cl.pinned = destination{share, served, anySlot}, served, nil
	c.Request, c.Args, c.Reply, c.replyStart, c.Tx, c.Tenant = r, r.Args(), &cl.work.reply, 0, cl.tx.Tx, cl.tenant
	c.timed, c.waited = true, false
	c.prepare(nil)
	defer func() { cl.running = nil }()
	var out []byte
	run := func() (err error) {
		out, err = part.run(c, o.input, o.shards)
		return err
	}
	var err error
	if part.writes {
		err = cl.holding(served, run)
	} else {
		err = run()
	}
	if c.Reply.Truncate(0); err == nil {
		c.Reply.Bulk(out)
	}
	return err
}
