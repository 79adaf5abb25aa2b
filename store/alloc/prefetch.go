//go:build amd64 || arm64

package alloc

import "unsafe"

//go:noescape
func prefetch(first, second unsafe.Pointer)
