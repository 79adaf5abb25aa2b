package json

import (
	"math"
	"math/big"

	"gridis/command"
	"gridis/resp"
	"gridis/store/json"
)

// An arithmetic is a command on numbers. Two integers give an integer, exactly, and any other two a double.
type arithmetic struct {
	integers func(result, a, b *big.Int) *big.Int // nil if that is no integer, or is far too large
	doubles  func(a, b float64) float64
}

var (
	addition       = arithmetic{(*big.Int).Add, func(a, b float64) float64 { return a + b }}
	multiplication = arithmetic{(*big.Int).Mul, func(a, b float64) float64 { return a * b }}
	exponentiation = arithmetic{integerPower, math.Pow}
)

func integerPower(result, base, exponent *big.Int) *big.Int {
	const exponentBits = 6 // 2^64 overflows
	if exponent.Sign() < 0 || base.BitLen() > 1 && exponent.BitLen() > exponentBits {
		return nil
	}
	return result.Exp(base, exponent, nil)
}

func (a arithmetic) run(c *command.Call) error {
	t, err := openExisting(c, c.Args)
	if err != nil {
		return err
	}
	operand, err := json.Parse(c.Tx, c.Args[2])
	if err != nil {
		return err
	}
	// In RESP3 every path gets a list.
	t.path.Legacy = t.path.Legacy && c.Reply.Protocol != resp.RESP3
	results, err := t.update(json.Kind.IsNumeric, errNoPath+" or does not contains a number", func(at json.Address, old json.Value) (json.Value, error) {
		result, err := a.apply(old, operand)
		if err != nil {
			return result, err
		}
		return result, t.Set(at, result)
	})
	switch {
	case err != nil:
		return err
	case c.Reply.Protocol == resp.RESP3:
		return t.reply(results, writeExpanded)
	}
	return writePrinted(c, json.Style{}, func(p *json.Printer) { printFound(p, results, t.path.Legacy) })
}

func (a arithmetic) apply(old, operand json.Value) (json.Value, error) {
	if !operand.Kind().IsNumeric() {
		return json.Value{}, resp.Error("ERR bad input number")
	}
	if old.Kind() == json.Integer && operand.Kind() == json.Integer {
		x, y := bigOf(old), bigOf(operand)
		switch result := a.integers(new(big.Int), x, y); {
		case result != nil && result.IsInt64():
			return json.NewInt(result.Int64()), nil
		case result != nil && result.IsUint64() && (!x.IsInt64() || !y.IsInt64()): // a signed counter must not stop being one
			return json.NewUint(result.Uint64()), nil
		}
		return json.Value{}, resp.Error("ERR numeric overflow")
	}
	result := a.doubles(old.Float(), operand.Float())
	if math.IsNaN(result) || math.IsInf(result, 0) {
		return json.Value{}, resp.Error("ERR result is not a number")
	}
	return json.NewFloat(result), nil
}

func bigOf(integer json.Value) *big.Int {
	if n, ok := integer.Int(); ok {
		return big.NewInt(n)
	}
	return new(big.Int).SetUint64(integer.Uint())
}

func toggle(c *command.Call) error {
	t, err := openExisting(c, c.Args)
	if err != nil {
		return err
	}
	results, err := t.update(only(json.Boolean), errNoPath+" or not a bool", func(at json.Address, old json.Value) (json.Value, error) {
		result := json.NewBool(!old.Bool())
		return result, t.Set(at, result)
	})
	switch {
	case err != nil:
		return err
	case t.path.Legacy:
		return t.reply(results, writeText)
	}
	return t.reply(results, func(c *command.Call, v json.Value) error {
		c.Reply.Flag(v.Bool())
		return nil
	})
}

func appendToString(c *command.Call) error {
	last := min(len(c.Args)-1, 2)
	t, err := openExisting(c, c.Args[:last])
	if err != nil {
		return err
	}
	suffix, err := json.Parse(c.Tx, c.Args[last])
	if err != nil {
		return err
	}
	return t.resize(json.String, errNoPath+" or not a string", func(at json.Address, old json.Value) (int, error) {
		if suffix.Kind() != json.String {
			return 0, errExpected + "string"
		}
		length := len(old.Text()) + len(suffix.Text())
		defer c.Tx.Repay(c.Tx.Borrowed())
		c.Tx.Borrow(length)
		return length, t.Set(at, json.NewString(old.Text(), suffix.Text()))
	})
}
