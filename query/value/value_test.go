package value_test

import (
	"bytes"
	"cmp"
	"math"
	"slices"
	"testing"

	"gridis/query/value"
)

// ascending has the texts of one rank together.
var ascending = [][]string{
	{"-1e999"}, {"-18446744073709551615"}, {"-9223372036854775809"}, {"-9223372036854775808"}, {"-1.5"},
	{"0", "-0", "0.0", "-0e5", "1e-999"}, {"0.1"}, {"1", "1.0", "10E-1", "1e+0"}, {"9"}, {"10"},
	{"9007199254740992"}, {"9007199254740993", "9007199254740993.0", "9.007199254740993e15"},
	{"18446744073709551614"}, {"18446744073709551615"}, {"18446744073709551616"}, {"1e308"}, {"1e999"},
	{""}, {"\x00"}, {"\x00\x00"}, {"\x01"}, {"\x02"}, {" 1"}, {"+1"}, {"-"}, {".5"}, {"007"}, {"0x1"}, {"1."}, {"1_0"}, {"1e"},
	{"Inf"}, {"NaN"}, {"a"}, {"a\x00"}, {"ab"}, {"\xff"}, {"\xff\xff"},
}

func TestRanksKeepTheOrderWhateverKeyFollows(t *testing.T) {
	for i, group := range ascending {
		for _, a := range group {
			rank := value.AppendRank(nil, []byte(a))
			if cut, key := value.CutRank(append(bytes.Clone(rank), "\x00key"...)); !bytes.Equal(cut, rank) || string(key) != "\x00key" {
				t.Errorf("%q is cut into %q and %q", a, cut, key)
			}
			for j, other := range ascending {
				item := append(value.AppendRank(nil, []byte(other[0])), "\xff\xff"...)
				if span := value.StartingWith(rank); span.Contains(item) != (i == j) || (bytes.Compare(span.Low, item) > 0) != (i > j) {
					t.Errorf("%q is ranked wrongly against %q", a, other[0])
				}
				if got := value.Compare([]byte(a), []byte(other[0])); i != j && got != cmp.Compare(i, j) {
					t.Errorf("Compare(%q, %q) = %d", a, other[0], got)
				}
			}
		}
	}
}

func TestInt(t *testing.T) {
	for text, want := range map[string]int64{
		"-7": -7, "7e1": 70, "9223372036854775807": math.MaxInt64, "-9223372036854775808": math.MinInt64,
		"9223372036854775808": 0, "-9223372036854775809": 0, "1.5": 0, "1e999": 0,
	} {
		n, _ := value.ParseNumber([]byte(text))
		if got, fits := n.Int(); got != want || fits != (want != 0) {
			t.Errorf("%s: got %d, %v", text, got, fits)
		}
	}
}

func TestSortGivesTheOrderOfSORTBY(t *testing.T) {
	want := []string{"-1e3", "1", "1.0", "2", "10", "", "a", "a\x00", "abcdefgh", "abcdefgha", "abcdefghb", "b"}
	got := slices.Clone(want)
	slices.Reverse(got)
	value.Sort(got, func(text string) []byte { return []byte(text) })
	if !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}
