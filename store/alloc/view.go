package alloc

import (
	"unsafe"

	"gridis/store/cpu"
)

// View reads bytes as numbers in the processor's byte order, without a copy. They must be aligned for T, as a cell's start is.
func View[T float32 | uint32 | uint64](b []byte) []T {
	return unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(b))), uintptr(len(b))/unsafe.Sizeof(T(0)))
}

// PrefetchBytes starts loading all of b into the processor's cache.
func PrefetchBytes(b []byte) {
	first := uintptr(unsafe.Pointer(unsafe.SliceData(b)))
	cpu.Prefetch(first, first+uintptr(len(b))-1)
}
