//go:build !amd64 && !arm64

package alloc

import "unsafe"

func prefetch(_, _ unsafe.Pointer) {}
