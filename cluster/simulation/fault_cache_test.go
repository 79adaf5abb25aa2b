package simulation

import "time"

var cacheFaults = []fault{delayInvalidations, delayInvalidations, loseCoordinator}

// delayInvalidations has a member hear late from one leader, but soon enough to keep its leases.
func delayInvalidations(e *episode) func() {
	return e.delaying(e.victims[:1], e.victims[1:2], between(e.luck, 100*time.Millisecond, 300*time.Millisecond))
}
