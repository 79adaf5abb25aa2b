package instance

import (
	"context"
	"sync"
)

// callers is the goroutines that use an instance beside its connections.
type callers struct {
	ctx     context.Context
	stop    context.CancelFunc
	mu      sync.Mutex // keeps Go from adding to running once that is waited for
	running sync.WaitGroup
}

// Go runs work on a goroutine of its own, with a context that StopCallers ends. After that it runs work at once.
func (in *Instance) Go(work func(context.Context)) {
	c := &in.callers
	c.mu.Lock()
	stopped := c.ctx.Err() != nil
	if !stopped {
		c.running.Go(func() { work(c.ctx) })
	}
	c.mu.Unlock()
	if stopped {
		work(c.ctx)
	}
}

// StopCallers returns once all that Go has started has ended.
func (in *Instance) StopCallers() {
	c := &in.callers
	c.mu.Lock()
	c.stop()
	c.mu.Unlock()
	c.running.Wait()
}
