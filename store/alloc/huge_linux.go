//go:build !race

package alloc

import (
	"unsafe"

	"golang.org/x/sys/unix"
)

// makeHuge needs Linux 6.1, and a huge page to be had.
func makeHuge(memory []byte) bool { return unix.Madvise(memory, unix.MADV_COLLAPSE) == nil }

func residentBytes(chunk []byte) (bytes int) {
	var resident [maxChunkPages]byte
	_, _, _ = unix.Syscall(unix.SYS_MINCORE, addressOf(chunk), uintptr(len(chunk)), uintptr(unsafe.Pointer(&resident))) // a failure leaves zeros
	for _, flags := range resident {
		bytes += int(flags&1) * pageBytes
	}
	return bytes
}
