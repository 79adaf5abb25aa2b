package scripting

import (
	"fmt"
	"math"

	"gridis/resp"
	"gridis/scripting/sandbox"
	"gridis/scripting/sandbox/stdlib"
	"gridis/store/codec"
)

// code is a source, compiled.
type code struct {
	Source  string
	Flags   Flags
	program *sandbox.Program
	// fault is why stored code has no program. It is still listed, and can be replaced or deleted, but every run fails.
	fault error
}

// storedLimits are for code that was accepted once, perhaps under other settings.
var storedLimits = compileLimits{sandbox.Limits{SourceBytes: math.MaxInt, Nesting: sandbox.DefaultLimits.Nesting}, func(int) {}}

type compileLimits struct {
	sandbox.Limits
	borrow func(bytes int)
}

// builtins are those of scripts and processors. A library has none, since it is loaded with fewer globals than its functions see.
var builtins = func() sandbox.Builtins {
	all := sandbox.BuiltinsOf(stdlib.Globals())
	all["redis.call"], all["redis.pcall"] = redisCall, redisProtectedCall
	return all
}()

// compile compiles a source that may start with a shebang. A syntax error is put after the heading.
func compile(chunk, source string, limits compileLimits, heading string) (c code, err error) {
	flags, body, err := scriptFlags(source)
	if err != nil {
		return c, err
	}
	c = code{Source: source, Flags: flags}
	return c, c.compileBody(chunk, body, builtins, limits, heading)
}

func (c *code) compileBody(chunk, body string, builtins sandbox.Builtins, limits compileLimits, heading string) (err error) {
	if len(c.Source) > limits.SourceBytes {
		return fmt.Errorf("the source is longer than %d bytes (script-max-source-size)", limits.SourceBytes)
	}
	if c.program, err = sandbox.Compile(chunk, body, builtins, limits.Limits, limits.borrow); err != nil {
		return refusal("%s: %v", heading, err)
	}
	return nil
}

// prepareToCompile detaches before a source that will take about a millisecond or more.
func prepareToCompile(call *Call, source []byte) compileLimits {
	if len(source) > 8<<10 {
		call.Invoker.Detach()
	}
	call.Tx.Borrow(len(source))
	return compileLimits{call.Limits.Limits, call.Tx.Borrow}
}

func (c *code) encode() []byte { return codec.Record(nil).Text(c.Source) }

func decodeSource(value []byte) (string, error) {
	r := codec.Read(value)
	source := r.Text()
	return source, r.Err()
}

func (c *code) bytes() int64 {
	const fixedBytes = 512
	if c.program == nil {
		return int64(fixedBytes + len(c.Source))
	}
	return int64(fixedBytes + len(c.Source) + c.program.Bytes())
}

const (
	errReadOnlyCall resp.Error = "ERR Can not execute a script with write flag using *_ro command."
	errFull         resp.Error = "OOM command not allowed when used memory > 'maxmemory'."
)

// rules are what a run of the code may do, by the flags of its script or function and by how it was called.
func (c *code) rules(f Flags, call *Call) (Rules, error) {
	if c.fault != nil {
		return Rules{}, c.fault
	}
	if call.ReadOnly && f&(Declared|NoWrites) == Declared {
		return Rules{}, errReadOnlyCall
	}
	if call.Full && f&(Declared|NoWrites|AllowOOM) == Declared {
		return Rules{}, errFull
	}
	return Rules{ReadOnly: call.ReadOnly || f&NoWrites != 0, NoGrowth: call.Full && f&AllowOOM == 0}, nil
}
