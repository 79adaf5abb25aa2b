package stdlib

import (
	"fmt"
	"math"
	"math/bits"

	lua "github.com/yuin/gopher-lua"

	"gridis/scripting/sandbox"
)

var bitFunctions = functions{
	"tobit":   func(s *sandbox.State) int { return returnBits(s, bitsArg(s, 1)) },
	"bnot":    func(s *sandbox.State) int { return returnBits(s, ^bitsArg(s, 1)) },
	"bswap":   func(s *sandbox.State) int { return returnBits(s, bits.ReverseBytes32(bitsArg(s, 1))) },
	"band":    folding(func(a, b uint32) uint32 { return a & b }),
	"bor":     folding(func(a, b uint32) uint32 { return a | b }),
	"bxor":    folding(func(a, b uint32) uint32 { return a ^ b }),
	"lshift":  shifting(func(a uint32, n int) uint32 { return a << n }),
	"rshift":  shifting(func(a uint32, n int) uint32 { return a >> n }),
	"arshift": shifting(func(a uint32, n int) uint32 { return uint32(int32(a) >> n) }),
	"rol":     shifting(bits.RotateLeft32),
	"ror":     shifting(func(a uint32, n int) uint32 { return bits.RotateLeft32(a, -n) }),
	"tohex":   tohex,
}

// bitsArg rounds a number to 32 bits. The addition pushes its fraction out, and leaves them at the float's low end.
func bitsArg(s *sandbox.State, i int) uint32 {
	return uint32(math.Float64bits(s.Number(i) + (1<<52 + 1<<51)))
}

func returnBits(s *sandbox.State, b uint32) int { return s.Return(sandbox.Integer(int(int32(b)))) }

func folding(combine func(a, b uint32) uint32) sandbox.Func {
	return func(s *sandbox.State) int {
		result := bitsArg(s, 1)
		for i := s.NArgs(); i > 1; i-- {
			result = combine(result, bitsArg(s, i))
		}
		return returnBits(s, result)
	}
}

func shifting(shift func(a uint32, n int) uint32) sandbox.Func {
	return func(s *sandbox.State) int { return returnBits(s, shift(bitsArg(s, 1), int(bitsArg(s, 2)%32))) }
}

func tohex(s *sandbox.State) int {
	const allDigits = 8
	value, digits, layout := bitsArg(s, 1), int64(allDigits), "%08x"
	if s.NArgs() > 1 {
		digits = int64(int32(bitsArg(s, 2)))
	}
	if digits < 0 {
		digits, layout = -digits, "%08X"
	}
	s.Charge(allDigits)
	return s.Return(lua.LString(fmt.Sprintf(layout, value)[allDigits-min(digits, allDigits):]))
}
