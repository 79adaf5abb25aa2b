package rdb

import (
	"math"
	"strconv"

	"gridis/store/array"
)

// The forms of an array's element.
const (
	elementString = iota
	elementInteger
	elementDouble
	elementShortString
)

// array writes the count, the index before the cursor if there is one, and then each element after its index.
func (w *valueWriter) array(out *output, a *array.Array, count int) (done bool) {
	if !w.begun {
		out.count(a.Count())
		out.length(min(a.Cursor(), 1))
		if a.Cursor() > 0 {
			out.length(a.Cursor() - 1)
		}
	}
	for index, value := range a.Range(w.cursor, array.MaxIndex) {
		count--
		if count < 0 {
			w.cursor = index
			return false
		}
		out.length(index)
		out.length(elementString)
		out.string(value)
	}
	return true
}

func (in *input) array(a *array.Array) {
	count, cursor := in.length(), uint64(0)
	if in.length() != 0 {
		cursor = in.index() + 1
	}
	for ; count > 0 && in.err == nil; count-- {
		in.require(a.Set(in.index(), in.element()), repeated)
	}
	if a.Exists() {
		a.Seek(cursor)
	}
}

func (in *input) index() uint64 {
	index := in.length()
	in.require(index <= array.MaxIndex, "an array's index is too high")
	return min(index, array.MaxIndex)
}

func (in *input) element() []byte {
	switch form := in.length(); form {
	case elementInteger:
		return digits(in.signed(8))
	case elementDouble:
		// Redis keeps a double only for text that is its shortest decimal, with a point and no exponent.
		f := math.Float64frombits(in.little(8))
		in.require(!math.IsNaN(f) && !math.IsInf(f, 0), "an array's number is not finite")
		if f == math.Trunc(f) {
			return strconv.AppendFloat(nil, f, 'f', 1, 64)
		}
		return strconv.AppendFloat(nil, f, 'f', -1, 64)
	default:
		in.require(form == elementString || form == elementShortString, "an array's element has an unknown form")
		return in.string()
	}
}
