package command

import (
	"gridis/command/wire"
	"gridis/store"
	"gridis/tenant/fence"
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
	// Scatter has the leaders of a task's shards do it, and returns each one's result. It is for a command that Coordinates.
	Scatter(task Task) ([][]byte, error)
	// Atomically makes one transaction of the tasks that work scatters, which an error undoes. It may call work several times.
	// In a command that does not Coordinate it only calls work.
	Atomically(work func() error) error
	// AwaitDefinitions returns once those that the command has changed hold in every partition. It must hold no lock.
	AwaitDefinitions() error
	// Pin says that the blocked command, should it have to start again on another member, must have arg as its argument at index.
	Pin(index int, arg []byte)
}

// Task is a Part as it goes to other members.
type Task struct {
	// Part names the Part. If it is "", the command's own handler runs, and the result is its reply.
	Part  string
	Input []byte
	// Needs is what it reads and writes, and so says which members run it.
	Needs fence.Footprint
	// Writes says that it must not be run again.
	Writes bool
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
	p := &Part[In, Out]{name, false, in, out, run}
	parts[name] = EncodedPart{false, p.runEncoded}
	return p
}

// NewWritingPart declares a Part that may change data, and so is never run again.
func NewWritingPart[In, Out any](name string, in wire.Format[In], out wire.Format[Out], run PartFunc[In, Out]) *Part[In, Out] {
	p := &Part[In, Out]{name, true, in, out, run}
	parts[name] = EncodedPart{true, p.runEncoded}
	return p
}

func (p *Part[In, Out]) runEncoded(c *Call, input []byte, shards store.Shards) ([]byte, error) {
	in, err := p.in.Decode(input)
	if err != nil {
		return nil, err
	}
	out, err := p.run(c, in, shards)
	if err != nil {
		return nil, err
	}
	return p.out.Encode(out), nil
}

// Gather runs the part at the leaders of some shards, and returns one result from each. If any fails, so does Gather.
func (p *Part[In, Out]) Gather(c *Call, in In, shards store.Shards) ([]Out, error) {
	return p.gather(c, in, fence.Footprint{Whole: shards})
}

// GatherAt is Gather for a part that uses only some keys, and so need not wait for transactions on others.
func (p *Part[In, Out]) GatherAt(c *Call, in In, keys [][]byte) ([]Out, error) {
	return p.gather(c, in, fence.Around(keys...))
}

func (p *Part[In, Out]) task(in In, needs fence.Footprint) Task {
	return Task{Part: p.name, Input: p.in.Encode(in), Needs: needs, Writes: p.writes}
}

func (p *Part[In, Out]) gather(c *Call, in In, needs fence.Footprint) ([]Out, error) {
	if !c.Coordinates() {
		out, err := p.run(c, in, needs.Shards())
		return []Out{out}, err
	}
	outputs, err := c.Scatter(p.task(in, needs))
	results := make([]Out, len(outputs))
	for i := 0; i < len(outputs) && err == nil; i++ {
		results[i], err = p.out.Decode(outputs[i])
	}
	return results, err
}

// Relay has the command run again by the leader of a shard, where it does not Coordinate, and replies as that does.
func (c *Call) Relay(shard store.Shards) error {
	replies, err := c.Scatter(Task{Needs: fence.Footprint{Whole: shard}, Writes: c.Spec.Is(Write | MayReplicate)})
	if err == nil {
		c.Reply.Raw(replies[0])
	}
	return err
}
