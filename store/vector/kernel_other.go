//go:build !amd64

package vector

func dot(a, b []float32) float32 { return dotPortable(a, b) }

func squaredL2(a, b []float32) float32 { return squaredL2Portable(a, b) }

func dotInt8(a, b []byte) int32 { return dotInt8Portable(a, b) }
