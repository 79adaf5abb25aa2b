package scripting

import (
	"sync"
	"weak"
)

// With the data outside it, Go's heap is so small that Lua's garbage starts a collection every few
// thousand runs. A ballast is memory that is never touched, which makes those rarer, at the cost of as much more garbage.
type ballast [8 << 20]byte

// lastBallast is weak, so that the ballast goes with the process's last machine.
var lastBallast struct {
	sync.Mutex
	weak.Pointer[ballast]
}

// sharedBallast returns the one that all machines hold.
func sharedBallast() *ballast {
	lastBallast.Lock()
	defer lastBallast.Unlock()
	b := lastBallast.Value()
	if b == nil {
		b = new(ballast)
		lastBallast.Pointer = weak.Make(b)
	}
	return b
}
