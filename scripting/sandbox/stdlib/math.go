package stdlib

import (
	"math"
	"math/rand/v2"

	lua "github.com/yuin/gopher-lua"

	"gridis/scripting/sandbox"
	"gridis/scripting/sandbox/number"
)

const radiansPerDegree = float64(math.Pi) / 180

func mathLibrary() *lua.LTable {
	library := sandbox.Library(functions{
		"abs": unary(math.Abs), "ceil": unary(math.Ceil), "floor": unary(math.Floor), "sqrt": unary(math.Sqrt),
		"exp": unary(math.Exp), "log": unary(math.Log), "log10": unary(log10),
		"sin": unary(periodic(math.Sin)), "cos": unary(periodic(math.Cos)), "tan": unary(periodic(math.Tan)),
		"asin": unary(math.Asin), "acos": unary(math.Acos), "atan": unary(math.Atan), "atan2": binary(math.Atan2),
		"sinh": unary(math.Sinh), "cosh": unary(math.Cosh), "tanh": unary(math.Tanh),
		"deg": unary(func(x float64) float64 { return x / radiansPerDegree }),
		"rad": unary(func(x float64) float64 { return x * radiansPerDegree }),
		"pow": binary(number.Power), "fmod": binary(fmod), "mod": binary(fmod),
		"max":  extreme(func(a, b float64) bool { return a > b }),
		"min":  extreme(func(a, b float64) bool { return a < b }),
		"modf": modf, "frexp": frexp, "ldexp": ldexp, "random": random, "randomseed": randomseed,
	})
	library.RawSetString("pi", lua.LNumber(math.Pi))
	library.RawSetString("huge", lua.LNumber(math.Inf(1)))
	return library
}

func unary(f func(float64) float64) sandbox.Func {
	return func(s *sandbox.State) int { return s.Return(lua.LNumber(f(s.Number(1)))) }
}

func binary(f func(a, b float64) float64) sandbox.Func {
	return func(s *sandbox.State) int { return s.Return(lua.LNumber(f(s.Number(1), s.Number(2)))) }
}

func periodic(f func(float64) float64) func(float64) float64 {
	return func(x float64) float64 {
		if math.IsInf(x, 0) {
			return number.Invalid
		}
		return f(x)
	}
}

// log10 is exact for powers of ten, where math.Log10 can fall just short. Scripts count digits with it.
func log10(x float64) float64 {
	logarithm := math.Log10(x)
	if whole := math.Round(logarithm); math.Abs(whole) < 400 && math.Pow10(int(whole)) == x {
		return whole
	}
	return logarithm
}

func fmod(a, b float64) float64 {
	switch rest := math.Mod(a, b); {
	case math.IsNaN(a) || math.IsNaN(b):
		return a + b
	case math.IsNaN(rest):
		return number.Invalid
	default:
		return rest
	}
}

func extreme(beats func(a, b float64) bool) sandbox.Func {
	return func(s *sandbox.State) int {
		best := s.Number(1)
		for i := 2; i <= s.NArgs(); i++ {
			if n := s.Number(i); beats(n, best) {
				best = n
			}
		}
		return s.Return(lua.LNumber(best))
	}
}

func modf(s *sandbox.State) int {
	whole, fraction := math.Modf(s.Number(1))
	if math.IsInf(whole, 0) {
		fraction = math.Copysign(0, whole)
	}
	return s.Return(lua.LNumber(whole), lua.LNumber(fraction))
}

func frexp(s *sandbox.State) int {
	fraction, exponent := math.Frexp(s.Number(1))
	return s.Return(lua.LNumber(fraction), lua.LNumber(exponent))
}

func ldexp(s *sandbox.State) int {
	return s.Return(lua.LNumber(math.Ldexp(s.Number(1), int32Arg(s, 2))))
}

// A generator is POSIX's rand48, so that a seed gives the numbers that it gives in Redis. Each run has its own.
type generator uint64

func generatorOf(s *sandbox.State) *generator {
	return sandbox.PerRun(s, func() generator { return generator(rand.Uint64()) })
}

func (g *generator) fraction() float64 {
	*g = (*g*0x5deece66d + 11) % (1 << 48)
	return float64(*g>>17%math.MaxInt32) / math.MaxInt32
}

func randomseed(s *sandbox.State) int {
	*generatorOf(s) = generator(uint32(s.Int(1)))<<16 | 0x330e
	return 0
}

func random(s *sandbox.State) int {
	fraction, low := generatorOf(s).fraction(), 1
	switch s.NArgs() {
	case 0:
		return s.Return(lua.LNumber(fraction))
	case 1:
	case 2:
		low = int32Arg(s, 1)
	default:
		s.Errorf("wrong number of arguments")
	}
	high := int32Arg(s, s.NArgs())
	if low > high {
		s.ArgError(s.NArgs(), "interval is empty")
	}
	return s.Return(sandbox.Integer(low + int(fraction*float64(high-low+1))))
}
