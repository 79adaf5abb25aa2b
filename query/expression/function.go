package expression

import (
	"errors"
	"fmt"
	"math"
	"strings"
	"time"
)

// anyKind stands in a function's kinds for an argument that may be anything.
const anyKind = Missing

type implementation func(ev *Evaluator, args []Value) (Value, error)

type function struct {
	least, most int    // arguments
	kinds       []Kind // that the first arguments must have
	apply       implementation
}

var functions = map[string]function{
	"exists": {least: 1, most: 1}, // these two have nodes of their own
	"case":   {least: 3, most: 3},

	"abs":         mathematical(math.Abs),
	"ceil":        mathematical(math.Ceil),
	"exp":         mathematical(math.Exp),
	"floor":       mathematical(math.Floor),
	"log":         mathematical(math.Log),
	"log2":        mathematical(math.Log2),
	"sqrt":        mathematical(math.Sqrt),
	"geodistance": {2, 4, nil, geodistance},

	"contains":   {2, 2, []Kind{Text, Text}, contains},
	"format":     {1, math.MaxUint16, []Kind{Text}, format},
	"lower":      recasing('A', 'a'),
	"split":      {1, 3, []Kind{Text, Text, Text}, split},
	"startswith": {2, 2, []Kind{Text, Text}, startswith},
	"strlen":     {1, 1, []Kind{Text}, strlen},
	"substr":     {3, 3, []Kind{Text, Number, Number}, substr},
	"to_number":  {1, 1, nil, toNumber},
	"to_str":     {1, 1, nil, toText},
	"upper":      recasing('a', 'A'),

	"minute":      calendar(func(t time.Time) int64 { return t.Truncate(time.Minute).Unix() }),
	"hour":        calendar(func(t time.Time) int64 { return t.Truncate(time.Hour).Unix() }),
	"day":         calendar(func(t time.Time) int64 { return t.Truncate(day).Unix() }),
	"month":       calendar(func(t time.Time) int64 { return t.Truncate(day).AddDate(0, 0, 1-t.Day()).Unix() }),
	"year":        calendar(func(t time.Time) int64 { return int64(t.Year()) }),
	"dayofweek":   calendar(func(t time.Time) int64 { return int64(t.Weekday()) }),
	"dayofmonth":  calendar(func(t time.Time) int64 { return int64(t.Day()) }),
	"dayofyear":   calendar(func(t time.Time) int64 { return int64(t.YearDay() - 1) }),
	"monthofyear": calendar(func(t time.Time) int64 { return int64(t.Month() - 1) }),
	"parsetime":   {2, 2, []Kind{Text, Text}, parseTime},
	"timefmt":     {1, 2, []Kind{anyKind, Text}, formatTime},
}

//nolint:staticcheck // the errors are in Redis's words
func newCall(written string, arguments []node) (node, error) {
	name := strings.ToLower(written)
	f, known := functions[name]
	switch n := len(arguments); {
	case name == "matched_terms":
		return nil, errors.New("the function matched_terms is not supported")
	case !known:
		return nil, fmt.Errorf("Unknown function name '%s'", written)
	case f.least == f.most && n != f.least:
		return nil, fmt.Errorf("Function '%s' expects %d arguments, but got %d", written, f.least, n)
	case n < f.least || n > f.most:
		return nil, fmt.Errorf("Function '%s' expects between %d and %d arguments, but got %d", written, f.least, f.most, n)
	case name == "exists":
		return existence{arguments[0]}, nil
	case name == "case":
		return choice{arguments[0], arguments[1], arguments[2]}, nil
	}
	return &call{name, f, arguments}, nil
}

// mathematical makes a function of one number, which gives NaN for anything else.
func mathematical(f func(float64) float64) function {
	return function{1, 1, nil, func(_ *Evaluator, args []Value) (Value, error) {
		n, ok := args[0].Number()
		if !ok {
			return NumberValue(math.NaN()), nil
		}
		return NumberValue(f(n)), nil
	}}
}
