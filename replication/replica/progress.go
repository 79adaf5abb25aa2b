package replica

import (
	"strconv"

	"gridis/command"
	"gridis/command/wire"
	"gridis/replication"
	"gridis/replication/agent"
	"gridis/store"
)

// This file is what is stored of a copy, in marks. Their formats are part of the storage format.

// origin says what the tenant's keys are a copy of.
type origin struct {
	// term is the source's. With any other, the tenant has since taken writes of its own.
	term string
	// slots has those of each master, and nodes the addresses at which their cluster may be found.
	slots, nodes []string
	// failure is why the copy has stopped, and order the one that has led to that. Another order starts afresh.
	failure, order string
}

var originFormat wire.Format[origin] = func(c *wire.Coder, o *origin) {
	wire.Text(c, &o.term)
	wire.Slice(wire.Text[string])(c, &o.slots)
	wire.Slice(wire.Text[string])(c, &o.nodes)
	wire.Text(c, &o.failure)
	wire.Text(c, &o.order)
}

// position is how much of one master's history the copy has.
type position struct {
	id     string
	offset int64
	db     int // that the master's stream has selected there
}

var positionFormat wire.Format[position] = func(c *wire.Coder, p *position) {
	wire.Text(c, &p.id)
	wire.Int(c, &p.offset)
	wire.Int(c, &p.db)
}

var originMark = store.Tag(replication.Home.First()) + "origin"

func positionMark(master int) string {
	return store.Tag(replication.Home.First()) + "position:" + strconv.Itoa(master)
}

// readMark gives the zero value for a mark that is not there.
func readMark[T any](a *agent.Agent, name string, format wire.Format[T]) (value T, err error) {
	encoded, err := agent.Ask(a, getMark, name, replication.Home)
	if err != nil || encoded == nil {
		return value, err
	}
	return format.Decode(encoded)
}

var getMark = command.NewPart("replica.mark", wire.Text[string], wire.Bytes[[]byte], func(c *command.Call, name string, home store.Shards) (value []byte, err error) {
	err = c.Locked(home, func() error {
		value = c.Tenant.Marks.Get(name).Value
		return nil
	})
	return value, err
})
