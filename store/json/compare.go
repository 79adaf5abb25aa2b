package json

import (
	"bytes"
	"cmp"
)

// Compare orders two numbers, strings, booleans or nulls. It reports false for any other pair.
func Compare(a, b Value) (order int, ok bool) {
	switch kind := a.Kind(); {
	case kind == Integer && b.Kind() == Integer:
		return compareIntegers(a, b), true
	case kind.IsNumeric() && b.Kind().IsNumeric():
		return cmp.Compare(a.Float(), b.Float()), true
	case kind != b.Kind() || kind.IsContainer():
		return 0, false
	case kind == String:
		return bytes.Compare(a.Text(), b.Text()), true
	}
	return bytes.Compare(a.data, b.data), true
}

func compareIntegers(a, b Value) int {
	x, xFits := a.Int()
	y, yFits := b.Int()
	switch {
	case xFits && yFits:
		return cmp.Compare(x, y)
	case xFits:
		return -1
	case yFits:
		return 1
	}
	return cmp.Compare(a.Uint(), b.Uint())
}

// Equal reports whether a value is the same as one from a Document, apart from the order of members.
// 1 is not 1.0. steps is about how much Work that took.
func Equal(v, stored Value) (equal bool, steps int) {
	kind := v.Kind()
	switch {
	case kind != stored.Kind() || v.Len() != stored.Len():
		return false, 1
	case !kind.IsContainer():
		order, _ := Compare(v, stored)
		return order == 0, 1 + min(len(v.data), len(stored.data))>>8
	}
	equal, steps = true, 1
	for item, other := v.Items(0), stored.Items(0); equal && item.Next() && other.Next(); {
		counterpart := other.Value
		if !bytes.Equal(item.Name, other.Name) {
			_, counterpart = stored.Member(item.Name)
		}
		var more int
		equal, more = Equal(item.Value, counterpart)
		steps += more + len(item.Name)>>8
	}
	return equal, steps
}
