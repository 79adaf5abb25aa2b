package codec_test

import (
	"errors"
	"math"
	"reflect"
	"testing"

	"gridis/store/codec"
)

type fields struct {
	N     int64
	Yes   bool
	Bytes []byte
	Text  string
	List  [][]byte
}

var sample = fields{math.MinInt64, true, []byte("\x00\xff"), "text", [][]byte{[]byte("a"), {}, []byte("bc")}}

func (f fields) encode() []byte {
	return codec.Record(nil).Int(f.N).Bool(f.Yes).Bytes(f.Bytes).Text(f.Text).List(f.List)
}

func decode(record []byte) (fields, error) {
	r := codec.Read(record)
	f := fields{r.Int(), r.Bool(), r.Bytes(), r.Text(), r.List()}
	return f, r.Err()
}

func TestFieldsComeBackAsWritten(t *testing.T) {
	if got, err := decode(sample.encode()); err != nil || !reflect.DeepEqual(got, sample) {
		t.Errorf("got %v, %v; want %v", got, err, sample)
	}
}

func TestEveryTruncationIsCorrupt(t *testing.T) {
	record := sample.encode()
	for size := range record {
		if _, err := decode(record[:size]); !errors.Is(err, codec.ErrCorrupt) {
			t.Errorf("%d of %d bytes: got %v", size, len(record), err)
		}
	}
}

func TestAFalseLengthIsCorrupt(t *testing.T) {
	for _, length := range []int64{-1, 2, math.MaxInt64} {
		r := codec.Read(codec.Record(nil).Int(length).Int(0))
		if items := r.List(); len(items) > 0 || r.Err() == nil {
			t.Errorf("length %d: got %q, %v", length, items, r.Err())
		}
	}
}
