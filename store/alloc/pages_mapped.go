//go:build (linux || darwin) && !race

package alloc

import (
	"fmt"
	"os"
	"sync"
	"unsafe"

	"golang.org/x/sys/unix"
)

const (
	arenaBytes   = 64 << 20
	maxSpanBytes = 1 << 20 // anything larger is a mapping of its own
	maxWarmBytes = 8 << 20
)

var pageBytes = os.Getpagesize()

// spans is the process's supply of whole pages. Free spans are never merged:
// once cold they cost address space only, and slabs come in few sizes.
var spans = struct {
	sync.Mutex
	arena      []byte
	warm, cold map[int][][]byte // by size; warm spans are still resident
	warmBytes  int
}{warm: map[int][][]byte{}, cold: map[int][][]byte{}}

// acquire returns memory for a slab. Less than a page comes from the Go heap,
// where, holding no pointers, it is not scanned either.
func acquire(size int) []byte {
	if size < pageBytes {
		return make([]byte, size)
	}
	if size > maxSpanBytes {
		return mapPages(size)
	}
	spanBytes := wholePages(size)
	spans.Lock()
	defer spans.Unlock()
	if span := takeSpan(spans.warm, spanBytes); span != nil {
		spans.warmBytes -= spanBytes
		return span[:size]
	}
	if span := takeSpan(spans.cold, spanBytes); span != nil {
		return span[:size]
	}
	if len(spans.arena) < spanBytes {
		spans.arena = mapPages(arenaBytes)
	}
	span := spans.arena[:size]
	spans.arena = spans.arena[spanBytes:]
	return span
}

func release(memory []byte) {
	if len(memory) < pageBytes {
		return
	}
	if len(memory) > maxSpanBytes {
		mustSucceed("unmap", unix.MunmapPtr(unsafe.Pointer(&memory[0]), uintptr(len(memory))))
		return
	}
	span := unsafe.Slice(&memory[0], wholePages(len(memory)))
	spans.Lock()
	keepWarm := spans.warmBytes+len(span) <= maxWarmBytes
	if keepWarm {
		spans.warmBytes += len(span)
		spans.warm[len(span)] = append(spans.warm[len(span)], span)
	}
	spans.Unlock()
	if !keepWarm {
		cool(span)
	}
}

// Trim gives the system the few freed slabs that were kept for quick reuse.
func Trim() {
	spans.Lock()
	var warm [][]byte
	for _, sized := range spans.warm {
		warm = append(warm, sized...)
	}
	clear(spans.warm)
	spans.warmBytes = 0
	spans.Unlock()
	for _, span := range warm {
		cool(span)
	}
}

func cool(span []byte) {
	mustSucceed("return", unix.Madvise(span, unix.MADV_DONTNEED))
	spans.Lock()
	spans.cold[len(span)] = append(spans.cold[len(span)], span)
	spans.Unlock()
}

func takeSpan(from map[int][][]byte, size int) []byte {
	sized := from[size]
	if len(sized) == 0 {
		return nil
	}
	from[size] = sized[:len(sized)-1]
	return sized[len(sized)-1]
}

func mapPages(size int) []byte {
	base, err := unix.MmapPtr(-1, 0, nil, uintptr(size), unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANON)
	mustSucceed("map", err)
	return unsafe.Slice((*byte)(base), size)
}

// mustSucceed treats running out of memory as the Go runtime does.
func mustSucceed(action string, err error) {
	if err != nil {
		panic(fmt.Sprintf("alloc: cannot %s memory: %v", action, err))
	}
}

func wholePages(size int) int { return (size + pageBytes - 1) &^ (pageBytes - 1) }

func poison([]byte) {}
