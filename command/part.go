package command

import (
	"gridis/command/wire"
	"gridis/store"
)

// Part is the work that a command does where its data is. On a single node, and at the leader of a whole
// tenant, that is a plain call. Otherwise each member that leads some of the shards gets the request and a copy of In.
type Part[In, Out any] struct {
	name   string
	writes bool
	in     wire.Format[In]
	out    wire.Format[Out]
	run    PartFunc[In, Out]
}

// PartFunc does a Part for some shards. It takes its own locks.
type PartFunc[In, Out any] = func(c *Call, in In, shards store.Shards) (Out, error)

// Placement is for commands whose data may be with several members.
type Placement interface {
	// Coordinates reports whether the command runs apart from its data, which it reaches only by Parts or Relay.
	Coordinates() bool
	// Serves is the shards that the command may show and change.
	Serves() store.Shards
	// Scatter has the leaders of some shards do a task, and returns each one's result. It is for a command that Coordinates.
	Scatter(task Task, shards store.Shards) ([][]byte, error)
	// CheckSlots refuses a request that could never run in the tenant.
	CheckSlots(r Request) error
	// Pin says that the blocked command, should it have to start again on another member, must have arg as its argument at index.
	Pin(index int, arg []byte)
}

// Task is a Part as it goes to another member.
type Task struct {
	// Part names the Part. If it is "", the command's own handler runs, and the result is its reply.
	Part  string
	Input []byte
	// Writes says that it must not be run again.
	Writes bool
	// Race says that it blocks, and that once one member has answered, the others are to time out.
	Race bool
}

// EncodedPart is a Part as another member runs it.
type EncodedPart struct {
	Writes bool
	Run    func(c *Call, input []byte, shards store.Shards) ([]byte, error)
}

// parts is filled as the program starts.
var parts = map[string]EncodedPart{}

// FindPart returns the Part that a Task names.
func FindPart(name string) EncodedPart { return parts[name] }

// NewPart declares a Part that changes nothing, and so may be run again.
func NewPart[In, Out any](name string, in wire.Format[In], out wire.Format[Out], run PartFunc[In, Out]) *Part[In, Out] {
	return (&Part[In, Out]{name, false, in, out, run}).register()
}

// NewWritingPart declares a Part that may change data, and so is never run again.
func NewWritingPart[In, Out any](name string, in wire.Format[In], out wire.Format[Out], run PartFunc[In, Out]) *Part[In, Out] {
	return (&Part[In, Out]{name, true, in, out, run}).register()
}

func (p *Part[In, Out]) register() *Part[In, Out] {
	parts[p.name] = EncodedPart{p.writes, func(c *Call, input []byte, shards store.Shards) ([]byte, error) {
		in, err := p.in.Decode(input)
		if err != nil {
			return nil, err
		}
		out, err := p.run(c, in, shards)
		if err != nil {
			return nil, err
		}
		return p.out.Encode(out), nil
	}}
	return p
}

// Gather runs the part at the leaders of some shards, and returns one result from each. If any fails, so does Gather.
func (p *Part[In, Out]) Gather(c *Call, in In, shards store.Shards) ([]Out, error) {
	if !c.Coordinates() {
		out, err := p.run(c, in, shards)
		return []Out{out}, err
	}
	return p.scatter(c, in, shards, false)
}

// Race is Gather for a part that blocks, in a command that Coordinates. Once one member has answered, the others time out.
func (p *Part[In, Out]) Race(c *Call, in In, shards store.Shards) ([]Out, error) {
	return p.scatter(c, in, shards, true)
}

func (p *Part[In, Out]) task(in In, race bool) Task {
	return Task{Part: p.name, Input: p.in.Encode(in), Writes: p.writes, Race: race}
}

func (p *Part[In, Out]) scatter(c *Call, in In, shards store.Shards, race bool) ([]Out, error) {
	outputs, err := c.Scatter(p.task(in, race), shards)
	results := make([]Out, len(outputs))
	for i := 0; i < len(outputs) && err == nil; i++ {
		results[i], err = p.out.Decode(outputs[i])
	}
	return results, err
}

// Relay has the command run again by the leader of a shard, where it does not Coordinate, and replies as that does.
func (c *Call) Relay(shard store.Shards) error {
	replies, err := c.Scatter(Task{Writes: c.Spec.Is(Write)}, shard)
	if err == nil {
		c.Reply.Raw(replies[0])
	}
	return err
}
