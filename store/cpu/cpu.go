//go:build amd64 || arm64

// Package cpu gives the processor hints. None changes what a program computes, and any address is allowed.
package cpu

import "sync/atomic"

// Prefetch starts loading every cache line from first's to last's.
func Prefetch(first, last uintptr)

// PrefetchForWrite starts taking a word's cache line from the other cores.
//
//go:noescape
func PrefetchForWrite(word *atomic.Uint32)

// Pause idles for so many steps of some tens of nanoseconds, which must be at least one, and touches no memory.
func Pause(steps int)
