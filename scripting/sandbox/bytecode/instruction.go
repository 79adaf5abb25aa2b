package bytecode

import (
	"cmp"
	"slices"

	lua "github.com/yuin/gopher-lua"
)

// The layout of an instruction: 6 bits of operation, 8 of A, 9 of C and 9 of B. Bx is C and B together.
const (
	constantBit = 1 << 8 // in B or C: the operand is a constant, not a register
	maxC        = 1<<9 - 1
	maxBx       = 1<<18 - 1
	jumpBias    = maxBx >> 1
)

func encode(op, a, b, c int) uint32 { return uint32(op<<26 | a<<18 | c<<9 | b) }

// withCounters puts each instruction's own index ahead of the lines. The machine tells where a function has got to
// only as an entry of this list, so what it calls the current line is then the pc that [Decode] takes.
func withCounters(lines []int) []int {
	positions := make([]int, 0, 2*len(lines))
	for pc := range lines {
		positions = append(positions, pc)
	}
	return append(positions, lines...)
}

// An Instruction is a decoded one, for explaining why it failed.
type Instruction struct {
	Op, A, B, C int
	Line        int
	// names says what each operand is in the source, such as "local 'x'", or has "" for one with no name.
	// A call has one operand, the function; a call of a helper has its arguments.
	names []string
}

// Decode returns the instruction at pc.
func Decode(proto *lua.FunctionProto, pc int) Instruction {
	word := int(proto.Code[pc])
	in := Instruction{Op: word >> 26, A: word >> 18 & 0xff, B: word & maxC, C: word >> 9 & maxC}
	in.Line = proto.DbgSourcePositions[len(proto.Code)+pc]
	notes := proto.DbgCalls
	i, _ := slices.BinarySearchFunc(notes, pc, func(note lua.DbgCall, pc int) int { return cmp.Compare(note.Pc, pc) })
	for ; i < len(notes) && notes[i].Pc == pc; i++ {
		in.names = append(in.names, notes[i].Name)
	}
	return in
}

// Name returns the name of operand i, or "".
func (in Instruction) Name(i int) string {
	if i < len(in.names) {
		return in.names[i]
	}
	return ""
}

// Constant returns the constant that a B or C operand refers to, if it is not a register.
func Constant(proto *lua.FunctionProto, operand int) (lua.LValue, bool) {
	if operand&constantBit == 0 {
		return nil, false
	}
	return proto.Constants[operand&^constantBit], true
}
