package simulation

import (
	"fmt"
	"math/rand/v2"
	"time"
)

// A step by itself moves no leader, so the family has faults that do.
var clockFaults = []fault{stepClock, stepClock, isolate, restart}

// clockRate is mostly at an end of what near caches allow: that any two rates are within a tenth of each other.
func clockRate(p plan, luck *rand.Rand) float64 {
	rate := pick(luck, 0.95, 0.95, 1, 1.05, 1.05)
	if !p.drifts {
		return 1
	}
	return rate
}

// stepClock moves a machine's date, and sometimes back again.
func stepClock(e *episode) func() {
	m, step, corrected := e.victims[0], between(e.luck, -2*time.Second, 2*time.Second), e.luck.IntN(2) == 0
	return e.lasting(fmt.Sprintf("the clock of %v steps by %v (to be corrected: %t)", m, step, corrected), func() func() {
		m.clock.Step(step)
		return func() {
			if corrected {
				m.clock.Step(-step)
			}
		}
	})
}
