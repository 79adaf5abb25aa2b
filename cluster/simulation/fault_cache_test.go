package simulation

import (
	"fmt"
	"time"
)

var cacheFaults = []fault{delayInvalidations, delayInvalidations, loseCoordinator}

// delayInvalidations has a member hear late from one leader, but soon enough to keep its leases.
func delayInvalidations(e *episode) func() {
	from, to, delay := e.victims[:1], e.victims[1:2], between(e.luck, 100*time.Millisecond, 300*time.Millisecond)
	return e.lasting(fmt.Sprintf("all from %v to %v takes %v longer", from, to, delay), func() func() { return e.net.impair(from, to, route{delay: delay}) })
}
