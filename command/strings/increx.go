package strings

import (
	"cmp"
	"math"
	"math/big"
	"strconv"

	"gridis/command"
	"gridis/resp"
	"gridis/store"
)

// A bounded is an INCREX. Its step and bounds are as they were given, or nil.
type bounded struct {
	step, low, high []byte
	fractional      bool
	saturates       bool

	unit                    command.TimeUnit
	time                    []byte
	persists, onlyIfLasting bool
}

// An addition works out an INCREX's result from the old text, and replies. It returns the new text, or nil for a refusal.
type addition func(w *resp.Writer, old []byte) ([]byte, error)

const (
	errBoundsCross     resp.Error = "ERR LBOUND can't be greater than UBOUND"
	errAppliedOverflow resp.Error = "ERR applied increment would overflow"
)

func incrementWithin(c *command.Call) error {
	var b bounded
	if err := b.read(c.Args[1:]); err != nil {
		return err
	}
	plan, event := b.integers, "incrby"
	if b.fractional {
		plan, event = b.fractions, "incrbyfloat"
	}
	add, err := plan()
	if err != nil {
		return err
	}
	if b.onlyIfLasting && b.unit == command.NoTime {
		return resp.Error("ERR ENX flag requires an expiration")
	}
	deadline, err := c.PositiveDeadline(b.time, b.unit)
	if err != nil {
		return err
	}
	e, err := open(c)
	if err != nil {
		return err
	}
	old := []byte("0")
	if e.Exists() {
		old = e.Bytes()
	}
	text, err := add(c.Reply, old)
	if text != nil {
		c.Tx.Label(event)
		b.write(&e, text, deadline)
	}
	return err
}

func (b *bounded) read(args [][]byte) error {
	o := command.ReadOptions(args)
	for o.More() {
		timed := b.persists || b.unit != command.NoTime
		switch {
		case b.step == nil && o.Accept("BYINT"):
			b.step = o.Next()
			_, err := integerOption("Increment", b.step, 0)
			o.Fail(err)
		case b.step == nil && o.Accept("BYFLOAT"):
			b.step, b.fractional = o.Next(), true
			step, err := fractionOption("Increment", b.step, "")
			if err == nil && step.IsInf() {
				err = resp.Error("ERR BYFLOAT increment cannot be Infinity")
			}
			o.Fail(err)
		case b.low == nil && o.Accept("LBOUND"):
			b.low = o.Next()
		case b.high == nil && o.Accept("UBOUND"):
			b.high = o.Next()
		case !b.saturates && o.Accept("SATURATE"):
			b.saturates = true
		case !b.onlyIfLasting && !b.persists && o.Accept("ENX"):
			b.onlyIfLasting = true
		case !timed && !b.onlyIfLasting && o.Accept("PERSIST"):
			b.persists = true
		default:
			b.unit = o.AcceptTimeUnit()
			if timed || b.unit == command.NoTime {
				o.Fail(command.ErrSyntax)
			}
			b.time = o.Next()
		}
	}
	return o.Err()
}

func (b *bounded) write(e *store.Entry, text []byte, deadline int64) {
	if b.onlyIfLasting && e.Deadline() != 0 {
		deadline = 0
	}
	if deadline != 0 && e.Tx().HasCome(deadline) {
		e.Delete()
		return
	}
	e.Update(text)
	if deadline != 0 || b.persists && e.Deadline() != 0 {
		e.SetDeadline(deadline)
	}
}

func integerOption(name string, arg []byte, otherwise int64) (int64, error) {
	if arg == nil {
		return otherwise, nil
	}
	n, ok := resp.ParseInt(arg)
	if !ok {
		return 0, resp.Error("ERR " + name + " is not an integer or out of range")
	}
	return n, nil
}

func (b *bounded) integers() (addition, error) {
	step, _ := integerOption("Increment", b.step, 1)
	low, lowErr := integerOption("LBOUND", b.low, math.MinInt64)
	high, highErr := integerOption("UBOUND", b.high, math.MaxInt64)
	if err := cmp.Or(lowErr, highErr); err != nil {
		return nil, err
	}
	if low > high {
		return nil, errBoundsCross
	}
	return func(w *resp.Writer, text []byte) ([]byte, error) {
		old, err := command.Int(text)
		if err != nil {
			return nil, err
		}
		sum, overflow := command.Add(old, step)
		if overflow != nil {
			sum = step>>63 ^ math.MaxInt64 // the end of the range that it has passed
		}
		result := min(max(sum, low), high)
		refused := (overflow != nil || result != sum) && !b.saturates
		if refused {
			result = old
		}
		applied := new(big.Int).Sub(big.NewInt(result), big.NewInt(old))
		if !applied.IsInt64() {
			return nil, errAppliedOverflow
		}
		w.Array(2)
		w.Int64(result)
		w.Int64(applied.Int64())
		if refused {
			return nil, nil
		}
		return strconv.AppendInt(nil, result, 10), nil
	}, nil
}

func fractionOption(name string, arg []byte, otherwise string) (command.LongDouble, error) {
	if arg == nil {
		arg = []byte(otherwise)
	}
	n, ok := command.ParseLongDouble(arg)
	if !ok {
		return n, resp.Error("ERR " + name + " is not a valid float")
	}
	return n, nil
}

func (b *bounded) fractions() (addition, error) {
	const largest = "0x1.fffffffffffffffep16383"
	step, _ := fractionOption("Increment", b.step, "1")
	low, lowErr := fractionOption("LBOUND", b.low, "-"+largest)
	high, highErr := fractionOption("UBOUND", b.high, largest)
	if err := cmp.Or(lowErr, highErr); err != nil {
		return nil, err
	}
	if low.Compare(high) > 0 {
		return nil, errBoundsCross
	}
	return func(w *resp.Writer, text []byte) ([]byte, error) {
		old, ok := command.ParseLongDouble(text)
		switch {
		case !ok:
			return nil, command.ErrNotFloat
		case old.IsInf():
			return nil, resp.Error("ERR value cannot be Infinity")
		}
		sum, _ := old.Sum(step)
		result, refused := sum, false
		if sum.Compare(low) < 0 {
			result, refused = low, !b.saturates
		} else if sum.Compare(high) > 0 {
			result, refused = high, !b.saturates
		}
		if refused {
			result = old
		}
		applied, _ := result.Sum(old.Negated())
		if applied.IsInf() {
			return nil, resp.Error("ERR applied increment would be Infinity")
		}
		text = result.Decimal()
		w.Array(2)
		w.Number(resp.TypeDouble, text)
		w.Number(resp.TypeDouble, applied.Decimal())
		if refused {
			return nil, nil
		}
		return text, nil
	}, nil
}
