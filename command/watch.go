package command

import (
	"time"

	"gridis/command/wire"
	"gridis/store"
)

// Watch is a Signal's source that lives with a tenant's shards, wherever those are led. In says what is awaited.
type Watch[In any] struct {
	watch WatchFunc[In]
	part  *Part[watchInput[In], bool]
}

// WatchFunc is Signal.Watch for some of the shards.
type WatchFunc[In any] = func(in In, c *Call, shards store.Shards, wake func()) (stop func())

type watchInput[In any] struct {
	awaited In
	timeout time.Duration
}

// NewWatch declares a Watch. Its name is that of a Part.
func NewWatch[In any](name string, format wire.Format[In], watch WatchFunc[In]) *Watch[In] {
	inputFormat := func(c *wire.Coder, in *watchInput[In]) {
		format(c, &in.awaited)
		wire.Int(c, &in.timeout)
	}
	await := func(c *Call, in watchInput[In], shards store.Shards) (woken bool, err error) {
		err = c.AwaitSignal(Signal{
			Timeout: in.timeout,
			Watch:   func(wake func()) (stop func()) { return watch(in.awaited, c, shards, wake) },
			Try:     func() (bool, error) { woken = true; return true, nil },
		})
		return woken, err
	}
	return &Watch[In]{watch, NewPart(name, inputFormat, wire.Bool, await)}
}

// Signal watches all the shards. It calls awaited before each wait, since a try may have moved that on.
func (w *Watch[In]) Signal(c *Call, awaited func() In, timeout time.Duration, try func() (done bool, err error)) Signal {
	return Signal{
		Timeout: timeout,
		Try:     try,
		Watch:   func(wake func()) (stop func()) { return w.watch(awaited(), c, store.AllShards, wake) },
		AtLeaders: func(timeout time.Duration) Task {
			return w.part.task(watchInput[In]{awaited(), timeout}, true)
		},
	}
}
