//go:build linux || darwin

package near

import (
	"time"

	"golang.org/x/sys/unix"
)

// suspended is how long the machine has been suspended since it booted, to within a millisecond.
func suspended() time.Duration {
	for {
		awake, total := readClock(clockAwake), readClock(clockTotal)
		// A delay between the two readings would count as a suspend.
		if readClock(clockAwake)-awake < time.Millisecond {
			return total - awake
		}
	}
}

func readClock(id int32) time.Duration {
	var now unix.Timespec
	_ = unix.ClockGettime(id, &now) // every system that Go runs on has both clocks
	return time.Duration(now.Nano())
}
