package alloc

import "sync"

// releasing is held for reading by each release that is under way in the background, so that Shrink can wait for them.
var releasing sync.RWMutex

func releaseInBackground(slabs []slab) {
	releasing.RLock()
	go func() {
		defer releasing.RUnlock()
		releaseSlabs(slabs)
	}()
}

// Shrink gives the system the memory of all the heaps that have been released.
func Shrink() {
	releasing.Lock()
	releasing.Unlock() //nolint:staticcheck // taking it was the wait
	Trim()
}
