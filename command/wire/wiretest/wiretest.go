// Package wiretest checks a wire.Format.
package wiretest

import (
	"reflect"
	"strconv"
	"testing"

	"gridis/command/wire"
)

// Check fails unless a format carries every exported field of its type, and notices a message that is cut short or too long.
func Check[T any](t *testing.T, format wire.Format[T]) {
	t.Helper()
	var zero, full T
	fill(t, reflect.ValueOf(&full).Elem(), new(int))
	for _, want := range []T{zero, full} {
		encoded := format.Encode(want)
		if got, err := format.Decode(encoded); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("a %T was sent as %+v, and arrived as %+v: %v", want, want, got, err)
		}
		for length := range encoded {
			if _, err := format.Decode(encoded[:length]); err == nil {
				t.Errorf("a %T was read from %d of its %d bytes", want, length, len(encoded))
			}
		}
		if _, err := format.Decode(append(encoded, 0)); err == nil {
			t.Errorf("a %T was read with a byte left over", want)
		}
	}
}

// fill gives each exported field a value of its own, which is not zero. An interface is behaviour, which each member supplies for itself.
func fill(t *testing.T, v reflect.Value, counter *int) {
	*counter++
	switch kind := v.Kind(); {
	case !v.CanSet() || kind == reflect.Interface:
	case v.CanInt():
		v.SetInt(int64(*counter))
	case v.CanUint():
		v.SetUint(uint64(*counter))
	case v.CanFloat():
		v.SetFloat(float64(*counter) / 3)
	case kind == reflect.Bool:
		v.SetBool(true)
	case kind == reflect.String:
		v.SetString(strconv.Itoa(*counter))
	case kind == reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		fill(t, v.Elem(), counter)
	case kind == reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), 2, 2))
		fill(t, v.Index(0), counter)
		fill(t, v.Index(1), counter)
	case kind == reflect.Struct:
		for i := range v.NumField() {
			fill(t, v.Field(i), counter)
		}
	default:
		t.Fatalf("cannot fill a %s", v.Type())
	}
}
