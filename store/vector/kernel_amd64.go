package vector

import "golang.org/x/sys/cpu"

var (
	hasAVX2 = cpu.X86.HasAVX2
	hasVNNI = cpu.X86.HasAVX512VNNI && cpu.X86.HasAVX512BW && cpu.X86.HasBMI2
)

func dot(a, b []float32) float32 {
	if hasAVX2 {
		return dotAVX2(a, b[:len(a)])
	}
	return dotPortable(a, b)
}

func squaredL2(a, b []float32) float32 {
	if hasAVX2 {
		return squaredL2AVX2(a, b[:len(a)])
	}
	return squaredL2Portable(a, b)
}

func dotInt8(a, b []byte) int32 {
	switch {
	case hasVNNI:
		return dotInt8VNNI(a, b[:len(a)])
	case hasAVX2:
		whole := len(a) &^ 15
		return dotInt8AVX2(a[:whole], b[:whole]) + dotInt8Portable(a[whole:], b[whole:])
	}
	return dotInt8Portable(a, b)
}

//go:noescape
func dotAVX2(a, b []float32) float32

//go:noescape
func squaredL2AVX2(a, b []float32) float32

// dotInt8AVX2 needs a length that is a multiple of 16.
//
//go:noescape
func dotInt8AVX2(a, b []byte) int32

//go:noescape
func dotInt8VNNI(a, b []byte) int32
