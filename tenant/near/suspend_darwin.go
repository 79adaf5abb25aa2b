package near

import "golang.org/x/sys/unix"

// The clocks that stop during a suspend, and that do not.
const clockAwake, clockTotal = unix.CLOCK_UPTIME_RAW, unix.CLOCK_MONOTONIC_RAW
