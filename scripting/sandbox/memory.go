package sandbox

import (
	"strings"

	lua "github.com/yuin/gopher-lua"
)

// freeBytes is what a run may hold without drawing on the budget, so that small runs share no counter.
const freeBytes = 256 << 10

// An account is a running total of allocations. When it reaches its ceiling, a census finds what is still in use,
// and the ceiling moves to twice that. So, as with a garbage collector, the cost for each byte allocated is constant.
type account struct {
	usedBytes, ceilingBytes int64
}

// openAccount starts from nothing unless f has upvalues, which are all that can last from one run to the next.
func (s *State) openAccount(f *lua.LFunction) {
	s.memory = account{ceilingBytes: min(freeBytes, s.limits.MemoryBytes)}
	if len(f.Upvalues) > 0 {
		s.memory = account{usedBytes: s.lasting.usedBytes}
		_ = s.moveCeiling(s.lasting.ceilingBytes) // if that fails, the first charge brings a census
	}
}

func (s *State) closeAccount(f *lua.LFunction) {
	if len(f.Upvalues) > 0 {
		s.lasting = s.memory
	}
	_ = s.moveCeiling(0) // giving back cannot fail
}

// LastingBytes is about what the state's functions keep in their upvalues from run to run.
func (s *State) LastingBytes() int64 { return s.lasting.usedBytes }

func (s *State) moveCeiling(bytes int64) error {
	drawn := max(bytes-freeBytes, 0)
	if drawn != s.drawnBytes {
		if err := s.budget.Draw(drawn - s.drawnBytes); err != nil {
			return err
		}
	}
	s.memory.ceilingBytes, s.drawnBytes = bytes, drawn
	return nil
}

// Charge counts bytes that a [Func] is about to allocate for the script. It stops the run if they do not fit.
// Nothing is given back: the state finds out by itself what is no longer in use. Between runs it does nothing.
func (s *State) Charge(bytes int) {
	if s.thread == nil {
		return
	}
	s.Step(bytes / bytesPerStep)
	if int64(bytes) > s.memory.ceilingBytes-s.memory.usedBytes {
		s.recount(int64(bytes))
	}
	s.memory.usedBytes += int64(bytes)
	s.thread.pendingBytes += int64(bytes)
}

// chargeStack pays for what the machine has added to the running thread's stack.
func (s *State) chargeStack() {
	t := s.thread
	if _, room := registersOf(t.vm); room > t.chargedRegisters {
		s.memory.usedBytes += int64(room-t.chargedRegisters) * registerBytes
		t.chargedRegisters = room
		if s.memory.usedBytes > s.memory.ceilingBytes {
			s.recount(0)
		}
	}
}

// recount makes room for so many more bytes, or stops the run.
func (s *State) recount(bytes int64) {
	limit := s.limits.MemoryBytes
	if bytes <= limit {
		s.memory.usedBytes = s.takeCensus()
	}
	if bytes > limit-s.memory.usedBytes {
		s.Stop(&LimitError{"memory limit", limit})
	}
	needed := s.memory.usedBytes + bytes
	least := max(needed+needed/8, min(freeBytes, limit)) // with less slack, a script could do little but be counted
	if s.moveCeiling(max(least, min(2*needed, limit))) == nil {
		return
	}
	if err := s.moveCeiling(least); err != nil {
		s.Stop(err)
	}
}

// MemoryInUse estimates the bytes that the run holds, with its recent garbage.
func (s *State) MemoryInUse() int64 { return s.memory.usedBytes }

// Collect takes the garbage out of MemoryInUse.
func (s *State) Collect() { s.recount(0) }

// NewString charges for a copy of text, and returns it.
func (s *State) NewString(text []byte) lua.LValue {
	s.Charge(valueBytes + len(text))
	return lua.LString(text)
}

// Substring is NewString for a part of another string, which a mere slice would keep alive unseen.
func (s *State) Substring(part string) lua.LValue {
	s.Charge(valueBytes + len(part))
	return lua.LString(strings.Clone(part))
}

// Briefly runs a part of a [Func] that keeps nothing of what it charges for. Otherwise a charge counts in full until
// the Func returns.
func (s *State) Briefly(work func()) {
	before := s.thread.pendingBytes
	work()
	s.thread.pendingBytes = before
}
