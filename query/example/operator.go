package example

import (
	"bytes"
	"maps"
	"slices"
	"strconv"

	"gridis/internal/glob"
	"gridis/internal/globe"
	"gridis/query/value"
	"gridis/query/words"
)

type operator uint8

const (
	equal operator = iota
	unequal
	greater
	atLeast
	less
	atMost
	in
	notIn
	prefix
	globbed
	equalFolded
	globbedFolded
	similar // within some edits
	inArea  // the text is the number of a place's cell
)

var operators = map[string]operator{
	"$eq": equal, "$ne": unequal, "$gt": greater, "$gte": atLeast, "$lt": less, "$lte": atMost,
	"$in": in, "$nin": notIn, "$prefix": prefix, "$glob": globbed, "$ieq": equalFolded, "$iglob": globbedFolded,
}

// test is an operator with its operand.
type test struct {
	operator operator
	numeric  bool
	number   value.Number
	text     []byte

	numbers map[value.Number]struct{}
	texts   map[string]struct{}
	edits   int
	area    *globe.Area
}

func (t *test) passes(text []byte) bool {
	switch t.operator {
	case in, notIn:
		return t.lists(text) == (t.operator == in)
	case equalFolded:
		return bytes.Equal(words.Fold(text), t.text)
	case globbedFolded:
		return glob.Match(t.text, words.Fold(text))
	case prefix:
		return bytes.HasPrefix(text, t.text)
	case globbed:
		return glob.Match(t.text, text)
	case similar:
		return words.Within(t.text, text, t.edits)
	case inArea:
		cell, _ := strconv.ParseFloat(string(text), 64)
		_, inside := t.area.Holds(globe.At(cell))
		return inside
	}
	if !t.numeric {
		return t.operator.accepts(bytes.Compare(text, t.text))
	}
	n, isNumber := value.ParseNumber(text)
	return isNumber && t.operator.accepts(n.Compare(t.number))
}

func (t *test) lists(text []byte) bool {
	_, found := t.texts[string(text)]
	if !found && len(t.numbers) > 0 {
		n, isNumber := value.ParseNumber(text)
		_, found = t.numbers[n]
		return isNumber && found
	}
	return found
}

func (o operator) accepts(order int) bool {
	switch {
	case order < 0:
		return o == less || o == atMost || o == unequal
	case order > 0:
		return o == greater || o == atLeast || o == unequal
	}
	return o == equal || o == atLeast || o == atMost
}

// cost is in the units of attribute.View.Work.
func (t *test) cost(text []byte) int {
	if t.operator == globbed || t.operator == globbedFolded {
		return 1 + len(t.text)*len(text)/64
	}
	return 1 + t.edits*t.edits
}

// spans covers the ranks of all the texts that pass. A text operand needs care,
// because stored numbers are ranked by value however they are compared.
func (t *test) spans() value.Spans {
	switch t.operator {
	case equal:
		return value.Spans{t.point()}
	case unequal, notIn, equalFolded, globbedFolded, similar:
		return value.Spans{value.Present}
	case inArea:
		rank := func(cell float64) []byte { return value.AppendRank(nil, strconv.AppendFloat(nil, cell, 'f', 0, 64)) }
		var spans []value.Span
		for _, cells := range t.area.Cover() {
			spans = append(spans, value.Span{Low: rank(cells.Low), High: rank(cells.High)})
		}
		return value.Union(spans...)
	case in:
		spans := make([]value.Span, 0, len(t.texts)+len(t.numbers))
		for text := range t.texts {
			spans = append(spans, value.StartingWith(value.AppendRank(nil, []byte(text))))
		}
		for n := range t.numbers {
			spans = append(spans, value.StartingWith(n.AppendRank(nil)))
		}
		return value.Union(spans...)
	case prefix, globbed:
		start := t.start()
		return withNumbers(value.PrefixSpan(start), len(bytes.Trim(start, "0123456789+-.eE")) == 0)
	}
	span, point := value.Numbers, t.point()
	if !t.numeric {
		span, point = value.Texts, value.TextSpan(t.text)
	}
	switch t.operator {
	case greater:
		span.Low = point.High
	case atLeast:
		span.Low = point.Low
	case less:
		span.High = point.Low
	case atMost:
		span.High = point.High
	}
	return withNumbers(span, !t.numeric && !span.Clip(likeNumbers).Empty())
}

// likeNumbers is where numbers would be ranked if they were text.
var likeNumbers = value.Span{Low: value.PrefixSpan([]byte("-")).Low, High: value.PrefixSpan([]byte("9")).High}

func withNumbers(span value.Span, needed bool) value.Spans {
	if needed {
		return value.Union(value.Numbers, span)
	}
	return value.Union(span)
}

func (t *test) point() value.Span {
	if t.numeric {
		return value.StartingWith(t.number.AppendRank(nil))
	}
	return value.StartingWith(value.AppendRank(nil, t.text))
}

// start is what every text that passes a prefix or a glob starts with.
func (t *test) start() []byte {
	if end := bytes.IndexAny(t.text, `*?[\`); t.operator == globbed && end >= 0 {
		return t.text[:end]
	}
	return t.text
}

func (t *test) narrows() bool {
	return t.operator != unequal && t.operator <= in || t.operator == inArea || (t.operator == prefix || t.operator == globbed) && len(t.start()) > 0
}

// isTight reports whether all the texts in its spans pass.
func (t *test) isTight() bool {
	isNumber := func(text string) bool {
		_, is := value.ParseNumber([]byte(text))
		return is
	}
	switch {
	case t.operator == in:
		return !slices.ContainsFunc(slices.Collect(maps.Keys(t.texts)), isNumber)
	case t.numeric:
		return t.operator != unequal
	}
	return t.operator == equal && !isNumber(string(t.text))
}

// choices lists the texts that pass, if they are few. A number has endless spellings, except in an int attribute.
func (t *test) choices(isInt bool) (texts [][]byte, known bool) {
	addNumber := func(n value.Number) {
		if whole, ok := n.Int(); ok {
			texts = append(texts, strconv.AppendInt(nil, whole, 10))
		}
	}
	switch {
	case t.operator != equal && t.operator != in, !isInt && (t.numeric || len(t.numbers) > 0):
		return nil, false
	case t.numeric:
		addNumber(t.number)
	case t.operator == equal:
		texts = append(texts, t.text)
	}
	for text := range t.texts {
		texts = append(texts, []byte(text))
	}
	for n := range t.numbers {
		addNumber(n)
	}
	return texts, true
}
