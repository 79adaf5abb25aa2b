//go:build amd64 || arm64

package alloc

import "unsafe"

// prefetch starts loading every cache line from first's to last's.
//
//go:noescape
func prefetch(first, last unsafe.Pointer)
