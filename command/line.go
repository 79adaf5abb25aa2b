package command

import (
	"slices"

	"gridis/command/wire"
	"gridis/store"
	"gridis/tenant"
	"gridis/tenant/fence"
)

// Line is where a command that Coordinates waits: it has a proxy at each leader, which wakes it once a try is worth it.
type Line[In any] struct{ part *Part[In, struct{}] }

// NewLine declares a Line. Its name is that of a Part. proxy runs at a leader, and says what is awaited in some shards.
func NewLine[In any](name string, format wire.Format[In], proxy PartFunc[In, tenant.Proxy]) Line[In] {
	return Line[In]{NewPart(name, format, wire.Nothing, func(c *Call, in In, shards store.Shards) (none struct{}, err error) {
		p, err := proxy(c, in, shards)
		if err != nil {
			return none, err
		}
		return none, c.Enlist(p)
	})}
}

// Join returns the task that puts a proxy in line at the leaders of some shards, for Signal.AtLeaders.
func (l Line[In]) Join(in In, shards store.Shards) Task {
	return l.part.task(in, fence.Footprint{Whole: shards})
}

// WaitFormat carries all of a Wait on keys but its functions.
func WaitFormat(c *wire.Coder, w *Wait) {
	wire.List(c, &w.Keys)
	wire.Int(c, &w.Kind)
	wire.Bool(c, &w.AnyChange)
	wire.Int(c, &w.Timeout)
}

var keysLine = NewLine("keys.wait", WaitFormat, func(c *Call, w Wait, shards store.Shards) (tenant.Proxy, error) {
	keys := slices.DeleteFunc(w.Keys, func(key []byte) bool { return !shards.Covers(store.ShardOf(key)) })
	return tenant.Proxy{Keys: keys, Kind: w.Kind, AnyChange: w.AnyChange, Consumes: c.Spec.Is(Write)}, nil
})

// AtLeaders is Signal.AtLeaders for a wait on keys of several partitions.
func (w Wait) AtLeaders() Task { return keysLine.Join(w, fence.Around(w.Keys...).Shards()) }
