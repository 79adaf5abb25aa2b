//go:build (linux || darwin) && !race

package alloc

import (
	"fmt"
	"sync/atomic"
	"unsafe"

	"golang.org/x/sys/unix"
)

// largeBytes is the slabs that are mappings of their own.
var largeBytes atomic.Int64

// acquire returns memory for a slab: size bytes, or fewer that are still at least least. Less than a page
// comes from the Go heap, where, holding no pointers, it is not scanned either.
func acquire(least, size int) []byte {
	switch {
	case size < pageBytes:
		return make([]byte, size)
	case size > MaxStableBytes:
		largeBytes.Add(int64(size))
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
		unmap(memory)
		largeBytes.Add(-int64(len(memory)))
	default:
		pages.takeBack(unsafe.Slice(&memory[0], pagesFor(len(memory))*pageBytes))
	}
}

const arenaBytes = 32 * chunkBytes

// mapArena returns aligned chunks. They stay mapped, because a prefetch may read a cell that has been freed.
func mapArena() []byte {
	reserve.refill()
	memory := mapPages(arenaBytes + chunkBytes)
	return memory[-addressOf(memory)%chunkBytes:][:arenaBytes]
}

func mapPages(size int) []byte {
	memory, err := tryMap(size)
	if err != nil && reserve.spend() {
		memory, err = tryMap(size)
	}
	mustSucceed("map", err)
	return memory
}

func tryMap(size int) ([]byte, error) {
	base, err := unix.MmapPtr(-1, 0, nil, uintptr(size), unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANON)
	if err != nil {
		return nil, err
	}
	return unsafe.Slice((*byte)(base), size), nil
}

func unmap(memory []byte) {
	mustSucceed("unmap", unix.MunmapPtr(unsafe.Pointer(&memory[0]), uintptr(len(memory))))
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
