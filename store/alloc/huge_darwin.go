//go:build !race

package alloc

func makeHuge([]byte) bool { return false }

func splitHuge([]byte) {}

func residentBytes(chunk []byte) int { return len(chunk) }
