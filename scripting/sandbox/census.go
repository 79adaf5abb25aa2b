package sandbox

import (
	"reflect"

	lua "github.com/yuin/gopher-lua"
)

// shortString is the length below which a string is counted wherever it appears, rather than once.
const shortString = 64

// A census adds up the memory that a run can still reach.
type census struct {
	state      *State
	bytes      int64
	visits     int
	waiting    []lua.LValue
	objects    map[lua.LValue]struct{}
	strings    map[uintptr]struct{}
	prototypes map[*lua.FunctionProto]struct{}
	upvalues   map[*lua.Upvalue]struct{}
}

func (s *State) takeCensus() int64 {
	c := census{
		state:   s,
		objects: map[lua.LValue]struct{}{}, strings: map[uintptr]struct{}{},
		prototypes: map[*lua.FunctionProto]struct{}{}, upvalues: map[*lua.Upvalue]struct{}{},
	}
	c.entries(s.globals)
	for handler := range s.uncallable {
		c.value(handler)
	}
	for t := s.thread; t != nil; t = t.parent {
		c.thread(t)
		if t.coroutine != nil {
			c.value(t.coroutine)
		}
	}
	for last := len(c.waiting) - 1; last >= 0; last = len(c.waiting) - 1 {
		object := c.waiting[last]
		c.waiting = c.waiting[:last]
		c.object(object)
	}
	s.abandonCoroutines(c.objects)
	return c.bytes
}

func (c *census) add(bytes int) { c.bytes += int64(bytes) }

// isNew adds a key to a set, and reports whether it was missing.
func isNew[K comparable](set map[K]struct{}, key K) bool {
	before := len(set)
	set[key] = struct{}{}
	return len(set) > before
}

func (c *census) value(v lua.LValue) {
	c.visits++
	if c.visits%stepsPerPoll == 0 {
		c.state.poll()
	}
	switch typed := v.(type) {
	case lua.LNumber:
		c.add(valueBytes / 2)
	case lua.LString:
		if len(typed) < shortString || isNew(c.strings, reflect.ValueOf(v).Pointer()) {
			c.add(valueBytes + len(typed))
		}
	case *lua.LTable, *lua.LFunction, *Coroutine, *graveyard:
		if isNew(c.objects, v) {
			c.waiting = append(c.waiting, v)
		}
	}
}

func (c *census) object(v lua.LValue) {
	switch v := v.(type) {
	case *lua.LTable:
		c.table(v)
	case *lua.LFunction:
		c.function(v)
	case *graveyard:
		for key := range v.keys {
			c.value(key)
		}
	case *Coroutine:
		c.add(closureBytes)
		if v.status == suspended {
			c.value(v.body)
			c.thread(v.thread)
		}
	}
}

func (c *census) table(t *lua.LTable) {
	traits := traitsOf(t)
	if traits.frozen { // it is the host's
		return
	}
	_, room := arrayOf(t)
	c.add(tableSize(room, keysOf(t)))
	c.entries(t)
	if traits.metatable != nil {
		c.value(traits.metatable)
	}
	if traits.sparse && traits.metatable != nil {
		c.entries(t.Metatable.(*lua.LTable))
		c.add(standInBytes)
	}
}

func (c *census) entries(t *lua.LTable) {
	length, _ := arrayOf(t)
	for i := range length {
		c.value(t.RawGetInt(i + 1))
	}
	for key, value := t.Next(endOfArray(length)); key != lua.LNil; key, value = t.Next(key) {
		c.value(key)
		c.value(value)
	}
}

func (c *census) function(f *lua.LFunction) {
	c.add(closureBytes + len(f.Upvalues)*valueBytes/2)
	if !f.IsG {
		c.prototype(f.Proto)
	}
	for _, upvalue := range f.Upvalues {
		if !isNew(c.upvalues, upvalue) {
			continue
		}
		v := upvalue.Value()
		if upvalue.IsClosed() { // it still points to its thread, and would keep a dropped one alive
			*upvalue = lua.Upvalue{}
			upvalue.SetValue(v)
		}
		c.add(upvalueBytes)
		c.value(v)
	}
}

func (c *census) prototype(p *lua.FunctionProto) {
	if !isNew(c.prototypes, p) {
		return
	}
	c.add(prototypeBytes + len(p.Code)*(4+2*8) + len(p.Constants)*valueBytes)
	for _, note := range p.DbgCalls {
		c.add(3*8 + len(note.Name))
	}
	for _, constant := range p.Constants {
		c.value(constant)
	}
	for _, inner := range p.FunctionPrototypes {
		c.prototype(inner)
	}
}

// thread reads every register. Locals numbered below 1 are those of the calls further out, varargs included.
func (c *census) thread(t *thread) {
	if t == nil {
		return
	}
	used, room := registersOf(t.vm)
	c.bytes += t.pendingBytes + threadBytes + int64(room-firstRegisters)*registerBytes
	if running, ok := t.vm.GetStack(0); ok {
		for i := range used {
			_, v := t.vm.GetLocal(running, t.vm.GetTop()-i)
			c.value(v)
		}
	}
}
