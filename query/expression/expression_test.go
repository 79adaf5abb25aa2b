package expression

import (
	"strings"
	"testing"
)

var document = map[string]Value{
	"n": NumberValue(7), "digits": TextValue("12"), "name": TextValue("Ada é"), "a-b": NumberValue(1),
	"at": NumberValue(1709210096), "home": TextValue("13.361389, 38.115556"), "nothing": NullValue(),
}

func rowFor(e *Expression) []Value {
	var row []Value
	for _, name := range e.Names() {
		row = append(row, document[name])
	}
	return row
}

// show tells the kinds apart: text is in quotes.
func show(v Value) string {
	switch v.Kind() {
	case Number:
		return v.String()
	case Text:
		return "'" + v.String() + "'"
	case List:
		var items []string
		for _, item := range v.Items() {
			items = append(items, show(item))
		}
		return "[" + strings.Join(items, " ") + "]"
	}
	return v.Kind().String()
}

func evaluate(source string) (Value, error) {
	e, err := Parse(source)
	if err != nil {
		return Value{}, err
	}
	return new(Evaluator).Eval(e, rowFor(e))
}

var results = map[string]string{
	`1 + 2 * 3 ^ 2`: "19", `2 ^ 3 ^ 2`: "512", `10 - 4 - 3`: "3", `@n -1`: "6", `-2^2`: "4", `-7 % 4`: "-3",
	`1 / 3`: "0.333333333333", `2 ^ 62`: "4611686018427387904", `2 ^ 64`: "1.84467440737e+19", `1e-7`: "1e-07",
	`1 / 0`: "inf", `-inf`: "-inf", `inf - inf`: "nan", `@digits * 2`: "24", `@a\-b`: "1",

	`@digits > 9`: "1", `@digits > "9"`: "0", `@n <= 7`: "1", `@n >= 8`: "0", `@name == 1`: "0", `@name != 1`: "1",
	`@nothing == NULL`: "1", `NULL < -inf`: "1", `0/0 == 3`: "1", `split("b,a") > split("a,z")`: "1",
	`!@n == 8`: "1", `!!@n`: "7", `!""`: "1", `1 || 0 && 0`: "1", `0 && @absent`: "0", `"a" && 2`: "1",
	`exists(@absent)`: "0", `EXISTS(@n)`: "1", `case(@n > 5, "big", @absent)`: "'big'", `case(0, @absent, 2)`: "2",

	`abs(-2) + ceil(0.5) + floor(1.5) + sqrt(9) + log2(8) + log(exp(1))`: "11", `sqrt(@name)`: "nan",

	`upper(@name)`: "'ADA é'", `lower("@AZ[")`: "'@az['", `lower(1)`: "null", `strlen(@name)`: "6", `'it\'s \n'`: `'it's \n'`,
	`substr("hello", 1, 3)`: "'ell'", `substr("hello", -2, 9)`: "'lo'", `substr("hello", 1, -1)`: "'ell'", `substr("hello", inf, 0/0)`: "''",
	`substr("hello", -5, 2)`: "'he'", `substr("hello", -6, 2)`: "''",
	`contains("aaa", "aa")`: "2", `contains("ab", "")`: "3", `startswith(@name, "Ad")`: "1",
	`split(" a, b ,,c")`: "['a' 'b' 'c']", `split("xa;b|x", ";|", "x")`: "['a' 'b']",
	`format("%s is %s%% %s", upper("a"), 0.5, NULL)`: "'A is 0.5% (null)'", `to_str(@n)`: "'7'", `to_number(@digits)`: "12",

	`timefmt(@at)`: "'2024-02-29T12:34:56Z'", `timefmt(-1, "%a %e %b %Y")`: "'Wed 31 Dec 1969'", `timefmt(@name)`: "null",
	`parsetime("2024-02-29 12:34:56", "%F %T")`: "1709210096", `parsetime("2024-02-29T12:34Z", "%F")`: "1709164800", `parsetime("soon", "%F")`: "null",
	`minute(@at)`: "1709210040", `hour(@at)`: "1709208000", `day(@at)`: "1709164800", `month(@at)`: "1706745600",
	`year(@at)`: "2024", `monthofyear(@at)`: "1", `dayofmonth(@at)`: "29", `dayofweek(@at)`: "4", `dayofyear(@at)`: "59",
	`day(-0.5)`: "null", `year(inf)`: "null",

	`geodistance(@home, "15.087269,37.502669")`: "166274.26", `geodistance(@home, 15.087269, 37.502669)`: "166274.26",
	`geodistance(15.087269, 37.502669, @home)`: "166274.26", `geodistance(1, 2, 1, 2)`: "0", `geodistance(@name, @home)`: "nan",
}

func TestResults(t *testing.T) {
	for source, want := range results {
		if got, err := evaluate(source); err != nil || show(got) != want {
			t.Errorf("%s = %s, %v; want %s", source, show(got), err, want)
		}
	}
}

func TestErrorsNameTheirCause(t *testing.T) {
	for source, want := range map[string]string{
		``: "Syntax error at offset 0", `1 < 2 < 3`: "offset 6 near '< 3'", `(1`: "Syntax error", `"open`: "Syntax error",
		`@n = 1`: "near '= 1'", `abs(1,)`: "Syntax error", `n`: "Unknown symbol 'n'", `nope(1)`: "Unknown function name 'nope'",
		`abs()`: "expects 1 arguments, but got 0", `split()`: "between 1 and 3", `matched_terms()`: "not supported",
		`@absent + 1`: "applicable for absent", `@absent == 1`: "applicable for absent", `exists(@absent + 1)`: "absent",
		`@name + 1`: "to a number", `@name < 1`: "to a number", `"0x10" + 1`: "to a number", `to_number("x")`: "cannot convert string 'x'",
		`strlen(1)`: "argument 0 in function 'strlen': expected text, got a number", `substr("a", "0", 1)`: "argument 1",
		`format("%")`: "Bad format", `format("%s")`: "Not enough", `format("%d", 1)`: "Unknown format",

		strings.Repeat("(", MaxDepth) + "1":   "deeper than 128",
		strings.Repeat("!", MaxDepth) + "1":   "deeper than 128",
		strings.Repeat("2^", MaxDepth) + "1":  "deeper than 128",
		strings.Repeat("1", MaxSourceBytes+1): "longer than",
	} {
		if _, err := evaluate(source); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40s gave %v; want %q", source, err, want)
		}
	}
}

func TestAnEvaluationHandlesLimitedText(t *testing.T) {
	row := []Value{TextValue(strings.Repeat("a", 1<<20))}
	for _, source := range []string{
		`format("` + strings.Repeat("%s", 65) + `"` + strings.Repeat(", @t", 65) + `)`,
		`contains(@t, substr(@t, 0, 500000))`,
	} {
		e, err := Parse(source)
		if err != nil {
			t.Fatal(err)
		}
		if _, err := new(Evaluator).Eval(e, row); err != errTooMuchText {
			t.Errorf("%.40s gave %v", source, err)
		}
	}
}

func TestAnIndexTakesAMissingPropertyAsFalse(t *testing.T) {
	for source, want := range map[string]bool{
		`@absent == 1`: false, `@absent != 1`: false, `!(@absent == 1)`: true, `@absent || @n > 1`: true,
		`@absent + 1 || 1`: false, `@name < 1`: false, `startswith(@name, "A")`: true,
	} {
		e, err := Parse(source)
		if err != nil {
			t.Fatal(err)
		}
		if got := e.Admits(rowFor(e)); got != want {
			t.Errorf("%s admits: %v", source, got)
		}
	}
}

func FuzzExpression(f *testing.F) {
	for source := range results {
		f.Add(source)
	}
	f.Fuzz(func(t *testing.T, source string) {
		v, err := evaluate(source)
		if err != nil {
			return
		}
		if v.Kind() == Missing {
			t.Fatal("no value and no error")
		}
		wrapped, err := evaluate("(" + source + ")")
		if err == nil && Compare(v, wrapped) != 0 {
			t.Fatalf("%s, but %s in parentheses", show(v), show(wrapped))
		}
	})
}
