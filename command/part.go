package command

import (
	"bytes"
	"encoding/gob"

	"gridis/store"
)

// Part is work that a command has done where the data is. On a single node, and
// at the leader of a whole tenant, that is a plain call. Otherwise each member that leads
// some of the shards gets the request and a copy of In's exported fields.
type Part[In, Out any] struct {
	name   string
	writes bool
	run    func(c *Call, in In, shards store.Shards) (Out, error)
}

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
	// Part is its name. With none, the command's own handler runs, and the result is its reply.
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

// NewPart declares a Part that changes nothing, and so may be run again. It takes its own locks.
func NewPart[In, Out any](name string, run func(*Call, In, store.Shards) (Out, error)) *Part[In, Out] {
	return (&Part[In, Out]{name, false, run}).register()
}

// NewWritingPart declares one that must not.
func NewWritingPart[In, Out any](name string, run func(*Call, In, store.Shards) (Out, error)) *Part[In, Out] {
	return (&Part[In, Out]{name, true, run}).register()
}

func (p *Part[In, Out]) register() *Part[In, Out] {
	parts[p.name] = EncodedPart{p.writes, func(c *Call, input []byte, shards store.Shards) ([]byte, error) {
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

// Gather returns a result for each of some sets of shards, which together are those given, or else fails.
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

func (p *Part[In, Out]) scatter(c *Call, in In, shards store.Shards, race bool) ([]Out, error) {
	input, err := encode(in)
	if err != nil {
		return nil, err
	}
	outputs, err := c.Scatter(Task{Part: p.name, Input: input, Writes: p.writes, Race: race}, shards)
	results := make([]Out, len(outputs))
	for i := 0; i < len(outputs) && err == nil; i++ {
		results[i], err = decode[Out](outputs[i])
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
