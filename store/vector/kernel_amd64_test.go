package vector

import (
	"math"
	"math/rand/v2"
	"testing"
)

func TestAssemblyAgreesWithPortableKernels(t *testing.T) {
	if !hasAVX2 {
		t.Skip("the processor has no AVX2")
	}
	defer func(had bool) { hasVNNI = had }(hasVNNI)
	withVNNI := []bool{false, hasVNNI}
	r := rand.New(rand.NewPCG(1, 1))
	for round := range 1200 {
		dim := round % 300
		if round == 0 {
			dim = MaxDim
		}
		a, b, x, y := make([]float32, dim), make([]float32, dim), make([]byte, dim), make([]byte, dim)
		for i := range dim {
			a[i], b[i] = float32(math.Ldexp(r.NormFloat64(), r.IntN(12))), float32(r.NormFloat64())
			x[i], y[i] = 0x80, 0x80
			if round > 0 {
				x[i], y[i] = byte(r.Uint32()), byte(r.Uint32())
			}
		}
		if got, want := dot(a, b), dotPortable(a, b); math.Float32bits(got) != math.Float32bits(want) {
			t.Fatalf("dot of %d: %v, want %v", dim, got, want)
		}
		if got, want := squaredL2(a, b), squaredL2Portable(a, b); math.Float32bits(got) != math.Float32bits(want) {
			t.Fatalf("L2 of %d: %v, want %v", dim, got, want)
		}
		for _, hasVNNI = range withVNNI {
			if got, want := dotInt8(x, y), dotInt8Portable(x, y); got != want {
				t.Fatalf("dot of %d bytes, VNNI %v: %d, want %d", dim, hasVNNI, got, want)
			}
		}
	}
}
