package wire_test

import (
	"math"
	"reflect"
	"strconv"
	"testing"

	"gridis/command/wire"
	"gridis/store/codec"
)

func TestNilStaysApartFromEmpty(t *testing.T) {
	format := wire.Slice(wire.List)
	want := [][][]byte{nil, {}, {nil, {}, []byte("x")}}
	if got, err := format.Decode(format.Encode(want)); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %#v, %v", got, err)
	}
}

func TestTheLargestUnsignedNumberArrives(t *testing.T) {
	format := wire.Format[uint64](wire.Int[uint64])
	if got, err := format.Decode(format.Encode(math.MaxUint64)); err != nil || got != math.MaxUint64 {
		t.Errorf("got %d, %v", got, err)
	}
}

func TestAnImpossibleCountIsRefused(t *testing.T) {
	for _, count := range []int64{-1, 1 << 40} {
		if _, err := wire.Slice(wire.Bool).Decode(codec.Record(nil).Bool(true).Int(count)); err == nil {
			t.Errorf("%d items were read from nothing", count)
		}
	}
}

func TestAnOpaqueValueReportsItsOwnError(t *testing.T) {
	if _, err := wire.Opaque(strconv.Itoa, strconv.Atoi).Decode(codec.Record(nil).Text("many")); err == nil {
		t.Error("a word was read as a number")
	}
}
