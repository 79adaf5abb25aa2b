package sandbox

import (
	"fmt"
	"iter"

	lua "github.com/yuin/gopher-lua"
)

// A Coroutine is a Lua value. It runs on a coroutine of Go's, because the machine's own resume loses errors and
// results. One that is still suspended when the run ends is dead from then on.
type Coroutine struct {
	body    *lua.LFunction
	status  string
	thread  *thread
	passed  []lua.LValue // on their way in or out
	failure *Error

	resume  func() (struct{}, bool)
	yield   func(struct{}) bool
	abandon func()
}

// What coroutine.status says.
const (
	suspended = "suspended"
	running   = "running"
	normal    = "normal"
	dead      = "dead"
)

func (c *Coroutine) String() string { return fmt.Sprintf("thread: %p", c) }

// Type makes a Coroutine a Lua value.
func (*Coroutine) Type() lua.LValueType { return lua.LTThread }

// NewCoroutine returns a coroutine that has not started.
func (s *State) NewCoroutine(body *lua.LFunction) *Coroutine {
	s.Charge(closureBytes)
	return &Coroutine{body: body, status: suspended}
}

// Status is coroutine.status.
func (s *State) Status(c *Coroutine) string {
	if c.status == running && c != s.Running() {
		return normal
	}
	return c.status
}

// Running returns the innermost coroutine that is running, or nil.
func (s *State) Running() *Coroutine {
	for t := s.thread; t != nil; t = t.parent {
		if t.coroutine != nil {
			return t.coroutine
		}
	}
	return nil
}

// Resume runs c until it yields, returns or throws. It does not return if the run is stopped.
func (s *State) Resume(c *Coroutine, args []lua.LValue) (results []lua.LValue, thrown lua.LValue, ok bool) {
	if c.status != suspended {
		return nil, lua.LString("cannot resume " + s.Status(c) + " coroutine"), false
	}
	if s.thread.outerCalls+s.thread.calls+1 >= maxGoCalls {
		return nil, lua.LString("C stack overflow"), false
	}
	if c.thread == nil {
		s.start(c)
	}
	s.enter(c.thread)
	c.status, c.passed = running, args
	_, yielded := c.resume()
	s.leave()
	results, failure := c.passed, c.failure
	c.status, c.passed = suspended, nil
	if yielded {
		return results, lua.LNil, true
	}
	t := c.thread
	s.markDead(c)
	if failure != nil {
		return nil, failure.caught(), false
	}
	results = t.values(1)
	s.keepThread(t)
	return results, lua.LNil, true
}

func (s *State) start(c *Coroutine) {
	c.thread = s.takeThread()
	c.thread.coroutine = c
	c.resume, c.abandon = iter.Pull(func(yield func(struct{}) bool) {
		c.yield = yield
		c.failure = c.thread.run(c.body, c.passed, lua.MultRet)
	})
	if s.coroutines == nil {
		s.coroutines = map[*Coroutine]struct{}{}
	}
	s.coroutines[c] = struct{}{}
}

func (s *State) markDead(c *Coroutine) {
	*c = Coroutine{status: dead}
	delete(s.coroutines, c)
}

// Yield suspends the running coroutine, and returns what it is resumed with.
func (s *State) Yield(results []lua.LValue) []lua.LValue {
	c := s.thread.coroutine
	if c == nil || s.thread.calls > 1 {
		s.refuse("attempt to yield across metamethod/C-call boundary")
	}
	s.chargeStack()
	c.passed = results
	if !c.yield(struct{}{}) {
		s.Throw(lua.LNil)
	}
	args := c.passed
	c.passed = nil
	return args
}

// abandonCoroutines ends those that nothing can resume any more, and with them their goroutines.
func (s *State) abandonCoroutines(reachable map[lua.LValue]struct{}) {
	for c := range s.coroutines {
		if _, ok := reachable[c]; !ok {
			c.abandon()
			s.markDead(c)
		}
	}
}
