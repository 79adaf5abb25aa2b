package json

import (
	standard "encoding/json"
	"errors"
	"reflect"
	"strings"
	"testing"

	"gridis/store"
	"gridis/store/storetest"
)

// texts has inputs with what is printed for them, or "" if they are refused.
var texts = map[string]string{
	` { "b" : [ 1 , {} , [] ] , "a" : null } `:                        `{"b":[1,{},[]],"a":null}`,
	`{"a":1,"b":2,"\u0061":{"c":3,"c":4}}`:                            `{"a":{"c":4},"b":2}`,
	`[-9223372036854775808,9223372036854775807,18446744073709551615]`: `[-9223372036854775808,9223372036854775807,18446744073709551615]`,
	`[-9223372036854775809,18446744073709551616]`:                     `[-9.223372036854776e18,1.8446744073709552e19]`,
	`[1.0,1e2,-0,0.10,1e15,1e16,0.00001,0.000001,1E-400,5e-324]`:      `[1.0,100.0,-0.0,0.1,1000000000000000.0,1e16,0.00001,1e-6,0.0,5e-324]`,
	`"\"\\\/\b\f\n\r\t\u0000\u001F\u007f\u00e9\ud83d\ude00"`:          "\"\\\"\\\\/\\b\\f\\n\\r\\t\\u0000\\u001f\x7fé😀\"",

	``: ``, ` `: ``, `[1,]`: ``, `{"a"}`: ``, `{1:2}`: ``, `01`: ``, `1 2`: ``, `[1}`: ``, `nul`: ``, `'a'`: ``, `1e999`: ``, `NaN`: ``,
	`"\ud800"`: ``, "\"\xff\"": ``, "\"\n\"": ``, `]`: ``, `[`: ``,
}

func TestTextIsParsedAndPrinted(t *testing.T) {
	tx := storetest.Begin(t, store.Packing{})
	for text, want := range texts {
		v, err := Parse(tx, []byte(text))
		if got := AppendText(nil, v); (err != nil) != (want == "") || err == nil && string(got) != want {
			t.Errorf("%s gave %s, %v", text, got, err)
		}
	}
}

func TestDepthIsLimited(t *testing.T) {
	tx := storetest.Begin(t, store.Packing{})
	nested := func(depth int) (Value, error) {
		return Parse(tx, []byte(strings.Repeat("[", depth)+strings.Repeat("]", depth)))
	}
	for _, depth := range []int{maxDepth + 1, 1 << 20} {
		if _, err := nested(depth); !errors.Is(err, errTooDeep) {
			t.Errorf("%d levels gave %v", depth, err)
		}
	}
	deepest, err := nested(maxDepth)
	d, _ := Open(tx, []byte("d"))
	if err := errors.Join(err, d.Set(nil, deepest), d.Insert(Address{0}, deepest)); err != nil {
		t.Error(err)
	}
	if err := d.Set(Address{0}, deepest); !errors.Is(err, errTooDeep) {
		t.Errorf("one level more gave %v", err)
	}
}

func TestNumbersAreRoundedToAPrecision(t *testing.T) {
	for _, c := range []struct {
		Precision
		from, to float64
	}{
		{Float64, 0.1234567890123456, 0.1234567890123456}, {Float32, 0.1234567890123456, 0.12345679},
		{Float16, 3.14159, 3.14}, {Float16, 0.3, 0.3}, {Float16, 2049, 2048}, {Float16, 65519, 65504}, {Float16, 1e-9, 0}, {Float16, -6e-8, -6e-8},
		{BFloat16, 3.3333, 3.33}, {BFloat16, 257, 256},
	} {
		if got, fits := c.Round(c.from); got != c.to || !fits {
			t.Errorf("%v with %d bits is %v", c.from, c.bits, got)
		}
	}
	if _, fits := Float16.Round(65520); fits {
		t.Error("65520 fits in 16 bits")
	}
}

func FuzzWhatIsParsedMeansWhatItDoesToGo(f *testing.F) {
	for text := range texts {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		v, err := Parse(storetest.Begin(t, store.Packing{}), []byte(text))
		if err != nil {
			return
		}
		var got, want any
		printed := AppendText(nil, v)
		if err := errors.Join(standard.Unmarshal(printed, &got), standard.Unmarshal([]byte(text), &want)); err != nil || !reflect.DeepEqual(got, want) {
			t.Fatalf("%s became %s: %v", text, printed, err)
		}
	})
}
