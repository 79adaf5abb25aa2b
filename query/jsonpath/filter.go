package jsonpath

import (
	"fmt"
	"regexp"

	"gridis/internal/regexpsize"
	"gridis/store"
	"gridis/store/json"
)

// holds tests an item. An operand may have several values, of which any one will do.
func (s *Search) holds(c *condition, item json.Value) bool {
	switch c.operator {
	case and, or:
		decisive := c.operator == or
		for i := range c.parts {
			if s.holds(&c.parts[i], item) == decisive {
				return decisive
			}
		}
		return !decisive
	case exists:
		return s.some(&c.left, item, func(json.Value) bool { return true })
	}
	found := s.some(&c.left, item, func(left json.Value) bool {
		return s.some(&c.right, item, func(right json.Value) bool { return s.relates(left, c.operator, right) })
	})
	return found != (c.operator == unequal)
}

// some reports whether a value of an operand passes a test.
func (s *Search) some(o *operand, item json.Value, test func(json.Value) bool) (passed bool) {
	if o.literal.Kind() != json.Missing {
		item = o.literal
	} else if o.fromRoot {
		item = s.root
	}
	s.walk(o.steps, item, func(v json.Value) bool {
		passed = test(v)
		return !passed
	})
	return passed
}

// relates treats unequal as equal, of which it is the complement.
func (s *Search) relates(left json.Value, o operator, right json.Value) bool {
	if o == matches {
		return left.Kind() == json.String && right.Kind() == json.String && s.match(right.Text(), left.Text())
	}
	if left.Kind().IsContainer() {
		same, steps := json.Equal(left, right)
		return s.Spend(steps) && same && (o == equal || o == unequal)
	}
	if left.Kind() == json.String {
		s.Spend(len(left.Text()) >> 10)
	}
	order, ordered := json.Compare(left, right)
	switch {
	case !ordered:
		return false
	case order < 0:
		return o == less || o == lessOrEqual
	case order > 0:
		return o == greater || o == greaterOrEqual
	}
	return o != less && o != greater
}

// maxRegexpBytes is the longest regular expression.
const maxRegexpBytes = 4 << 10

type compiled struct {
	regexp *regexp.Regexp // nil if it is not valid
	size   int            // about its number of instructions
}

// match reports whether a regular expression is found in text. As in Redis, one that is not valid matches nothing.
func (s *Search) match(pattern, text []byte) bool {
	const pairsPerStep = 32 // of an instruction and a byte, which is the most that a match can take
	c, known := s.regexps[string(pattern)]
	if !known {
		c = s.compile(pattern)
	}
	return c.regexp != nil && s.Spend(1+c.size*len(text)/pairsPerStep) && c.regexp.Match(text)
}

func (s *Search) compile(pattern []byte) (c compiled) {
	const stepsPerPiece, leastPieces = 32, 16
	if len(pattern) > maxRegexpBytes {
		s.err = fmt.Errorf("a regular expression in a JSON path has at most %d bytes", maxRegexpBytes)
		return c
	}
	c.size, _ = regexpsize.Instructions(string(pattern)) // one that is not valid does not compile either
	pieces := leastPieces + len(pattern) + c.size
	if s.Spend(stepsPerPiece * pieces) {
		s.tx.Borrow(regexpsize.BytesPerInstruction * pieces)
		c.regexp, _ = regexp.Compile(string(pattern))
	}
	if s.regexps == nil {
		s.regexps = map[string]compiled{}
	}
	store.Remember(s.tx, s.regexps, pattern, c)
	return c
}
