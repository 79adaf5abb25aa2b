//go:build unix

package node

import (
	"math"
	"syscall"
)

// descriptorLimit is the most files that the process may have open. Go has raised it as far as it may.
func descriptorLimit() int {
	var limit syscall.Rlimit
	if err := syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit); err != nil {
		return math.MaxInt32
	}
	return int(min(limit.Cur, math.MaxInt32))
}
