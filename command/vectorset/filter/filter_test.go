package filter

import (
	"fmt"
	"strings"
	"testing"
)

type unmetered struct{}

func (unmetered) Work(int)   {}
func (unmetered) Borrow(int) {}

func TestLimits(t *testing.T) {
	fields := func(n int) (sum string) {
		for i := range n {
			sum += fmt.Sprintf(".f%d + ", i)
		}
		return sum + "1"
	}
	for limit, expression := range map[int]func(n int) string{
		MaxBytes:     func(n int) string { return strings.Repeat("1+", MaxBytes/2-1) + strings.Repeat("1", n-MaxBytes+2) },
		MaxDepth:     func(n int) string { return strings.Repeat("(", n) + "1" + strings.Repeat(")", n) },
		MaxDepth + 1: func(n int) string { return strings.Repeat("1**", n-2) + "!0" },
		MaxFields:    fields,
	} {
		if _, err := Parse(unmetered{}, []byte(expression(limit))); err != nil {
			t.Errorf("at %d: %.80v", limit, err)
		}
		if _, err := Parse(unmetered{}, []byte(expression(limit+1))); err == nil || !strings.Contains(err.Error(), "over the limit") {
			t.Errorf("past %d: %.80v", limit, err)
		}
	}
}

// FuzzFilter checks that an expression is refused, or else means the opposite of its negation where it has its fields.
func FuzzFilter(f *testing.F) {
	f.Add(`.a in [1, "x\"", null] and not (.b ** -2e-1 >= .a % 3) || 'x' in .c`, `{"a":1,"b":"2","c":["x",{}]}`)
	f.Add(`.a == `, `[`)
	f.Fuzz(func(t *testing.T, expression, attributes string) {
		plain, err := Parse(unmetered{}, []byte(expression))
		if err != nil {
			return
		}
		passes := plain.Passes([]byte(attributes))
		negated, err := Parse(unmetered{}, []byte("!("+expression+")"))
		if err == nil && attributes != "" && plain.readFields([]byte(attributes)) && negated.Passes([]byte(attributes)) == passes {
			t.Errorf("both it and its negation are %v", passes)
		}
	})
}
