package command

import (
	"fmt"
	"math"

	"gridis/resp"
)

// Is reports whether arg is word, in any letter case.
func Is(arg []byte, word string) bool {
	if len(arg) != len(word) {
		return false
	}
	for i, b := range arg {
		if toLower(b) != toLower(word[i]) {
			return false
		}
	}
	return true
}

func toLower(b byte) byte {
	if b-'A' < 26 {
		return b + 'a' - 'A'
	}
	return b
}

// Int parses an integer argument.
func Int(arg []byte) (int64, error) {
	n, ok := resp.ParseInt(arg)
	if !ok {
		return 0, ErrNotInteger
	}
	return n, nil
}

// IntOr is Int for a command that has its own error for what is no integer.
func IntOr(arg []byte, refusal resp.Error) (int64, error) {
	return IntIn(arg, math.MinInt64, math.MaxInt64, refusal)
}

// IntIn parses an integer from low to high. If refusal is not nil, it is the error for any fault.
func IntIn(arg []byte, low, high int64, refusal error) (int64, error) {
	n, ok := resp.ParseInt(arg)
	switch {
	case ok && low <= n && n <= high:
		return n, nil
	case refusal != nil:
		return 0, refusal
	case !ok:
		return 0, ErrNotInteger
	}
	return 0, fmt.Errorf("value is out of range, value must between %d and %d", low, high)
}

// Float parses a number argument, which may be infinite.
func Float(arg []byte) (float64, error) {
	f, ok := resp.ParseFloat(arg)
	if !ok {
		return 0, ErrNotFloat
	}
	return f, nil
}

// Add adds two integers, or fails if the sum would overflow.
func Add(a, b int64) (int64, error) {
	if b > 0 && a > math.MaxInt64-b || b < 0 && a < math.MinInt64-b {
		return 0, ErrOverflow
	}
	return a + b, nil
}

// Database parses the number of a database.
func (c *Call) Database(arg []byte) (int, error) {
	db, err := IntIn(arg, math.MinInt32, math.MaxInt32, nil)
	if err == nil && (db < 0 || int(db) >= c.Instance.Settings().Databases) {
		return 0, ErrDatabase
	}
	return int(db), err
}

// Options reads arguments from left to right. The first fault ends the reading,
// so a handler checks Err once:
//
//	o := command.ReadOptions(c.Args[1:])
//	for o.More() {
//		switch {
//		case o.Accept("NX"):
//			ifMissing = true
//		case o.Accept("COUNT"):
//			count = o.Int()
//		default:
//			o.Fail(command.ErrSyntax)
//		}
//	}
type Options struct {
	rest [][]byte
	err  error
}

// ReadOptions starts at the first of args.
func ReadOptions(args [][]byte) Options { return Options{rest: args} }

// More reports whether there are arguments left, and no fault so far.
func (o *Options) More() bool { return len(o.rest) > 0 }

// Rest is the arguments left.
func (o *Options) Rest() [][]byte { return o.rest }

// Accept takes the next argument if it is word.
func (o *Options) Accept(word string) bool {
	if len(o.rest) == 0 || !Is(o.rest[0], word) {
		return false
	}
	o.rest = o.rest[1:]
	return true
}

// AcceptBefore is Accept for a word that must have n more arguments after it.
func (o *Options) AcceptBefore(word string, n int) bool { return len(o.rest) > n && o.Accept(word) }

// Next takes the next argument. A missing one is a syntax error.
func (o *Options) Next() []byte {
	if len(o.rest) == 0 {
		o.Fail(ErrSyntax)
		return nil
	}
	arg := o.rest[0]
	o.rest = o.rest[1:]
	return arg
}

// Take takes the next n arguments. Too few are a syntax error.
func (o *Options) Take(n int64) [][]byte {
	if n > int64(len(o.rest)) {
		o.Fail(ErrSyntax)
		return nil
	}
	args := o.rest[:n]
	o.rest = o.rest[n:]
	return args
}

// Int takes the next argument as an integer.
func (o *Options) Int() int64 { return o.IntIn(math.MinInt64, math.MaxInt64, nil) }

// IntOr takes the next argument as the function of that name does.
func (o *Options) IntOr(refusal resp.Error) int64 {
	return o.IntIn(math.MinInt64, math.MaxInt64, refusal)
}

// IntIn takes the next argument as the function of that name does.
func (o *Options) IntIn(low, high int64, refusal error) int64 {
	n, err := IntIn(o.Next(), low, high, refusal)
	o.Fail(err)
	return n
}

// Float takes the next argument as a number.
func (o *Options) Float() float64 {
	f, err := Float(o.Next())
	o.Fail(err)
	return f
}

// Fail ends the reading with err, unless that is nil or there was an earlier fault.
func (o *Options) Fail(err error) {
	if o.err == nil && err != nil {
		o.err, o.rest = err, nil
	}
}

// Err is the first fault.
func (o *Options) Err() error { return o.err }

// IsFlushMode reports whether the arguments are what a command that flushes may have: none, ASYNC or SYNC.
func IsFlushMode(args [][]byte) bool {
	return len(args) == 0 || len(args) == 1 && (Is(args[0], "ASYNC") || Is(args[0], "SYNC"))
}
