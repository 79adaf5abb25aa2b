package node

import (
	"context"
	"sync"
)

// callers is the goroutines that use a node's engine beside its connections, and that stop with those.
type callers struct {
	running sync.WaitGroup
	cancels []context.CancelFunc
}

func (c *callers) start(run func(context.Context)) {
	ctx, cancel := context.WithCancel(context.Background())
	c.cancels = append(c.cancels, cancel)
	c.running.Go(func() { run(ctx) })
}

func (c *callers) stop() {
	for _, cancel := range c.cancels {
		cancel()
	}
	c.running.Wait()
}
