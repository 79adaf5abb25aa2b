//go:build !amd64 && !arm64

package cpu

import "sync/atomic"

// Prefetch does nothing on this architecture.
func Prefetch(_, _ uintptr) {}

// PrefetchForWrite does nothing on this architecture.
func PrefetchForWrite(*atomic.Uint32) {}

// Pause does nothing on this architecture.
func Pause(int) {}
