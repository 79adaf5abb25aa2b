//go:build !linux

package disk

import "os"

// allocate gives a file the blocks between two offsets.
func allocate(file *os.File, from, to int64) error { return writeZeros(file, from, to) }
