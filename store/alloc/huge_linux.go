//go:build !race

package alloc

import (
	"bytes"
	"os"
	"sync"
	"unsafe"

	"golang.org/x/sys/unix"
)

// hugePagesAllowed respects the host's setting, which MADV_COLLAPSE would not.
var hugePagesAllowed = sync.OnceValue(func() bool {
	mode, err := os.ReadFile("/sys/kernel/mm/transparent_hugepage/enabled")
	return err == nil && !bytes.Contains(mode, []byte("[never]"))
})

// makeHuge needs Linux 6.1, and a huge page to be had.
func makeHuge(chunk []byte) bool {
	return hugePagesAllowed() && unix.Madvise(chunk, unix.MADV_COLLAPSE) == nil
}

// splitHuge makes small pages of a huge one, as advice on a part of it does at once. Merely discarding a part would
// leave the whole allocated until the host ran short, though no longer counted as resident.
func splitHuge(chunk []byte) { _ = unix.Madvise(chunk[:pageBytes], unix.MADV_COLD) }

func residentBytes(chunk []byte) (total int) {
	var resident [maxChunkPages]byte
	_, _, _ = unix.Syscall(unix.SYS_MINCORE, addressOf(chunk), uintptr(len(chunk)), uintptr(unsafe.Pointer(&resident))) // a failure leaves zeros
	for _, flags := range resident {
		total += int(flags&1) * pageBytes
	}
	return total
}
