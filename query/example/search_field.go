package example

import (
	"bytes"
	"fmt"
	"math"
	"slices"
	"strings"

	"gridis/query/schema"
	"gridis/query/value"
	"gridis/query/words"
	"gridis/resp"
)

// clause reads what is asked of a field.
//
//	clause = {"|" name} ":" unary | ":" "{" tag {"|" tag} "}" | comparison number
//	       | ":" "[" (bound [bound] | longitude latitude radius unit | "VECTOR_RANGE" radius parameter) "]"
func (p *searchParser) clause() condition {
	start := p.at
	p.at++
	names := [][]byte{p.name()}
	p.skipSpaces()
	for i, sign := range comparisonSigns {
		if p.Dialect > 1 && p.follows(sign) {
			return p.onField(start, names[0], schema.TypeNumeric, func(f *schema.Field) condition { return fieldLeaf(f, p.bound(comparisons[i])) })
		}
	}
	for p.accept("|") && len(names) <= schema.MaxFields {
		p.peek()
		names = append(names, p.name())
	}
	p.expect(":")
	switch {
	case len(names) > 1:
	case p.accept("{"):
		return p.onField(start, names[0], schema.TypeTag, p.tags)
	case p.acceptAll("[", "VECTOR_RANGE"):
		return p.onField(start, names[0], schema.TypeVector, p.vectorRange)
	case p.accept("["):
		if f := p.Schema.Field(names[0]); f != nil && f.Type == schema.TypeGeo {
			return p.circle(f)
		}
		return p.onField(start, names[0], schema.TypeNumeric, p.numbers)
	}
	return p.inTextFields(start, names)
}

var (
	comparisonSigns = []string{"==", "!=", ">=", "<=", ">", "<"}
	comparisons     = []operator{equal, unequal, atLeast, atMost, greater, less}
)

// field returns nil unless the schema has it. As in Redis, that is an error only after the first dialect.
func (p *searchParser) field(offset int, name []byte, wanted schema.Type) *schema.Field {
	switch f := p.Schema.Field(name); {
	case f != nil && f.Type == wanted:
		return f
	case p.Dialect == 1 && wanted != schema.TypeVector:
	case f == nil:
		p.failAt(offset, "Unknown field")
	default:
		p.failAt(offset, fmt.Sprintf("Expected a %v field", wanted))
	}
	return nil
}

func (p *searchParser) onField(offset int, name []byte, wanted schema.Type, read func(*schema.Field) condition) condition {
	if f := p.field(offset, name, wanted); f != nil {
		return read(f)
	}
	for p.at < len(p.text) && !p.follows("}") && !p.follows("]") {
		p.run(func(at int) bool { return p.text[at] != '}' && p.text[at] != ']' })
	}
	return either{}
}

func (p *searchParser) inTextFields(offset int, names [][]byte) condition {
	outer, named := p.Fields, schema.Mask(0)
	for _, name := range names {
		named |= p.Schema.Text.MaskOf(p.field(offset, name, schema.TypeText))
	}
	p.Fields &= named
	defer func() { p.Fields = outer }()
	if p.Dialect == 1 {
		return p.firstDialectUnion()
	}
	return p.unary()
}

func (p *searchParser) missing() condition {
	p.peek()
	start := p.at
	p.expect("@")
	f := p.Schema.Field(p.name())
	p.expect(")")
	switch {
	case f == nil:
		p.failAt(start, "Unknown field")
		return nil
	case !f.Has(schema.IndexMissing):
		p.stop(resp.Error(fmt.Sprintf("'ismissing' requires field '%.64s' to be defined with 'INDEXMISSING'", f.Name)))
	}
	absent := &leaf{name: append(slices.Clip(f.ID), " stored"...), reading: &f.Source, absent: true}
	if f.Type == schema.TypeText || f.Type == schema.TypeVector {
		return absent
	}
	return both{&leaf{name: f.ID, reading: f, absent: true}, absent} // the first is there for its index
}

// tags reads a list up to its closing brace. Unlike Redis, it needs no escape before punctuation that could mean nothing else.
func (p *searchParser) tags(f *schema.Field) condition {
	listed, choices := test{operator: in, texts: map[string]struct{}{}}, either{}
	for more := true; more; more = p.follows("|") {
		p.skipSpaces()
		if t := p.tag(f); t.operator == equal {
			listed.texts[string(t.text)] = struct{}{}
		} else {
			choices = append(choices, fieldLeaf(f, t))
		}
		p.skipSpaces()
	}
	if !p.follows("}") {
		p.syntaxError()
	}
	if len(listed.texts) > 0 {
		choices = append(choices, fieldLeaf(f, listed))
	}
	if len(choices) == 1 {
		return choices[0]
	}
	return choices
}

func (p *searchParser) tag(f *schema.Field) test {
	if t, found := p.wildcard(f.Tag); found {
		return t
	}
	var text []byte
	switch leading := p.follows("*"); {
	case p.opensQuote(p.at):
		text = unescape(p.quoted())
		return p.endOfTag(f, leading, text)
	case p.byteAt(p.at) == '$' && p.Dialect > 1:
		return p.endOfTag(f, leading, p.value())
	default:
		for p.at < len(p.text) && !p.endsTag(p.at) {
			if text != nil {
				text = append(text, ' ')
			}
			text = append(text, p.run(func(at int) bool { return p.text[at] > ' ' && !p.endsTag(at) })...)
			p.skipSpaces()
		}
		if text == nil {
			p.syntaxError()
		}
		return p.endOfTag(f, leading, text)
	}
}

func (p *searchParser) endsTag(at int) bool { return strings.IndexByte("|}*", p.text[at]) >= 0 }

func (p *searchParser) endOfTag(f *schema.Field, leading bool, text []byte) test {
	if trailing := p.follows("*"); leading || trailing {
		return affix(leading, f.Tag(text), trailing)
	}
	if len(text) == 0 && !f.Has(schema.IndexEmpty) {
		p.stop(errNoEmpty)
	}
	return test{operator: equal, text: f.Tag(text)}
}

func (p *searchParser) bound(o operator) test {
	n, _ := value.ParseNumber(p.number())
	return test{operator: o, numeric: true, number: n}
}

func (p *searchParser) numbers(f *schema.Field) condition {
	side := func(closed, open operator) test {
		if p.accept("(") {
			return p.bound(open)
		}
		return p.bound(closed)
	}
	low := side(atLeast, greater)
	if low.operator == atLeast && p.accept("]") {
		low.operator = equal
		return fieldLeaf(f, low)
	}
	high := side(atMost, less)
	p.expect("]")
	if low.operator == atLeast && high.operator == atMost && low.number == high.number {
		low.operator = equal
		return fieldLeaf(f, low)
	}
	return fieldLeaf(f, low, high)
}

var metresIn = map[string]float64{"m": 1, "km": 1000, "mi": 1609.34, "ft": 0.3048}

func (p *searchParser) circle(f *schema.Field) condition {
	longitude, latitude, radius := p.float(-180, 180), p.float(-90, 90), p.float(0, math.MaxFloat32)
	p.peek()
	start := p.at
	unit, known := metresIn[string(bytes.ToLower(p.value()))]
	if !known {
		p.failAt(start, "Expected m, km, mi or ft")
	}
	p.expect("]")
	c, err := circle(f, longitude, latitude, radius*unit)
	if err != nil {
		p.stop(err)
	}
	return c
}

func (p *searchParser) vectorRange(f *schema.Field) condition {
	n := p.vector(f, p.float(0, math.Inf(1)))
	p.expect("]")
	return n
}

// vector takes a parameter. It never returns nil.
func (p *searchParser) vector(f *schema.Field, radius float64) *Near {
	if p.peek() != '$' || p.Dialect == 1 {
		p.failAt(p.at, "Syntax error: a vector is a parameter, and needs DIALECT 2,")
	}
	blob := p.value()
	if p.err == nil && len(blob) != f.Vector.BlobBytes() {
		p.stop(resp.Error(fmt.Sprintf("Error parsing vector similarity query: query vector blob size (%d) does not match index's expected size (%d).",
			len(blob), f.Vector.BlobBytes())))
	}
	if p.err != nil {
		return new(Near)
	}
	return p.newNear(f, f.Vector.Decode(blob), radius)
}

// nearest reads the KNN clause, after its opening bracket.
func (p *searchParser) nearest() condition {
	p.expect("KNN")
	p.K = int(p.float(0, math.MaxInt32))
	p.peek()
	start := p.at
	p.expect("@")
	f := p.field(start, p.name(), schema.TypeVector)
	if f == nil {
		return nil
	}
	p.KNN = p.vector(f, math.Inf(1))
	p.KNN.Name = fmt.Sprintf("__%s_score", f.Name)
	for p.atWord() {
		start := p.at
		option := string(words.Fold(p.word()))
		if !p.vectorOption(p.KNN, option) {
			p.failAt(start, "Invalid option")
		}
	}
	p.expect("]")
	if p.acceptAll("=>", "{") {
		p.attributes(p.KNN)
	}
	return p.KNN
}

// vectorOption takes the value of one, and reports whether it is known.
func (p *searchParser) vectorOption(n *Near, name string) (known bool) {
	switch name {
	case "as", "yield_distance_as":
		n.Name = string(p.value())
	case "ef_runtime", "search_window_size":
		n.EF = int(p.float(1, schema.MaxEF))
	case "hybrid_policy":
		n.Exact = bytes.EqualFold(p.value(), []byte("ADHOC_BF"))
	case "epsilon", "batch_size", "shard_k_ratio", "search_buffer_capacity", "use_search_history": // these tune searches that Gridis does not make
		p.value()
	default:
		return false
	}
	return true
}
