//go:build (linux || darwin) && !race

package alloc

import (
	"fmt"
	"unsafe"

	"golang.org/x/sys/unix"
)

// acquire returns memory for a slab: size bytes, or fewer that are still at least least. Less than a page
// comes from the Go heap, where, holding no pointers, it is not scanned either.
func acquire(least, size int) []byte {
	switch {
	case size < pageBytes:
		return make([]byte, size)
	case size > MaxStableBytes:
		return mapPages(size)
	}
	// What is used of the span must be a page at least, since that is how release knows it.
	span := pages.lend(pagesFor(min(least+pageBytes, size)), pagesFor(size))
	return span[:min(size, len(span))]
}

func release(memory []byte) {
	switch {
	case len(memory) < pageBytes:
	case len(memory) > MaxStableBytes:
		mustSucceed("unmap", unix.MunmapPtr(unsafe.Pointer(&memory[0]), uintptr(len(memory))))
	default:
		pages.takeBack(unsafe.Slice(&memory[0], pagesFor(len(memory))*pageBytes))
	}
}

// mapArena returns aligned chunks. They stay mapped, because a prefetch may read a cell that has been freed.
func mapArena() []byte {
	const arenaBytes = 32 * chunkBytes
	memory := mapPages(arenaBytes + chunkBytes)
	return memory[-addressOf(memory)%chunkBytes:][:arenaBytes]
}

func mapPages(size int) []byte {
	base, err := unix.MmapPtr(-1, 0, nil, uintptr(size), unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANON)
	mustSucceed("map", err)
	return unsafe.Slice((*byte)(base), size)
}

func discard(span []byte) { mustSucceed("return", unix.Madvise(span, unix.MADV_DONTNEED)) }

// mustSucceed treats running out of memory as the Go runtime does.
func mustSucceed(action string, err error) {
	if err != nil {
		panic(fmt.Sprintf("alloc: cannot %s memory: %v", action, err))
	}
}

func pagesFor(size int) int { return (size + pageBytes - 1) / pageBytes }

func poison([]byte) {}
