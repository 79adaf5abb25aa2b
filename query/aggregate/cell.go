package aggregate

import (
	"gridis/query/value"
)

// Cell is a group's state in one column.
type Cell struct {
	// Extreme is the result of Min or Max, or nil.
	Extreme []byte
	sum     sum
	texts   map[string]struct{}
}

func (t *Table) put(c *Cell, f Function, text []byte) {
	switch f {
	case Sum, Average:
		c.sum.add(text)
	case Min, Max:
		before := cap(c.Extreme)
		if c.Extreme == nil {
			c.Extreme = append([]byte{}, text...)
		} else if (value.Compare(text, c.Extreme) < 0) == (f == Min) {
			c.Extreme = append(c.Extreme[:0], text...)
		}
		t.Borrow(cap(c.Extreme) - before)
	case Distinct:
		if c.texts == nil {
			t.Borrow(setBytes)
			c.texts = map[string]struct{}{}
		}
		if _, seen := c.texts[string(text)]; !seen {
			t.Borrow(textBytes + 2*len(text))
			c.texts[string(text)] = struct{}{}
			t.distinct++
		}
	}
}

// Sum is the result of that function, in digits.
func (c *Cell) Sum() []byte { return c.sum.over(1) }

// Average is the result of that function in digits, or nil if there were no numbers.
func (c *Cell) Average() []byte {
	if c.sum.terms == 0 {
		return nil
	}
	return c.sum.over(c.sum.terms)
}

// Distinct is the result of that function, in the order of SORTBY.
func (c *Cell) Distinct() [][]byte {
	texts := make([][]byte, 0, len(c.texts))
	for text := range c.texts {
		texts = append(texts, []byte(text))
	}
	value.Sort(texts, func(text []byte) []byte { return text })
	return texts
}
