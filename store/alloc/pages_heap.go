//go:build !(linux || darwin) || race

package alloc

// The race detector cannot see mapped memory, so race builds, like systems
// without mmap, take slabs from the Go heap.

func acquire(_, size int) []byte { return make([]byte, size) }

func release([]byte) {}

// Trim does nothing here: the Go runtime returns freed slabs by itself.
func Trim() {}

// Collapse does nothing here either.
func Collapse() bool { return false }

// MappedBytes is 0 here.
func MappedBytes() int64 { return 0 }

// Exhausted is false here: the Go runtime ends the process instead.
func Exhausted() bool { return false }

// CanAllocate is true here.
func CanAllocate(int) bool { return true }

// poison makes a use after free show.
func poison(freed []byte) {
	freed[0] = 0xdb
	for done := 1; done < len(freed); done *= 2 {
		copy(freed[done:], freed[:done])
	}
}
