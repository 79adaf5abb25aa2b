package example

import (
	"fmt"
	"math"
	"strconv"

	"gridis/query/attribute"
	"gridis/query/schema"
	"gridis/query/words"
	"gridis/resp"
)

// This file is the structure of Redis's search language. Its words are in search_text.go, and its other clauses in search_field.go.

// Syntax is how a search query is read.
type Syntax struct {
	Rules
	// Dialect 1 has no parameters, ignores single quotes, binds | before a sequence, and gives all that follows to a - or a field.
	Dialect int
	Params  map[string][]byte
	// Language stems the words, unless it is nil.
	Language      *words.Language
	KeepStopWords bool
	// Slop is -1 if there may be any number of words between those of a sequence.
	Slop    int
	InOrder bool
	Fields  schema.Mask
}

// Search is a parsed search query.
type Search struct {
	*Example
	// KNN, if not nil, wants only the K matches that are nearest.
	KNN *Near
	K   int
	// ParamBytes is the length of the parameters, counted for each use.
	ParamBytes int
}

type searchParser struct {
	scanner
	Syntax
	Search
	depth int
}

// ParseSearch reads a query on the Schema of its rules. It may keep text and the parameters.
//
//	query     = union ["=>" "[" "KNN" count field parameter {name value} "]" [attributes]]
//	union     = sequence {"|" sequence}
//	sequence  = unary {unary}
//	unary     = ("-" | "~") unary | primary {attributes}
//	primary   = "(" union ")" | "*" | "ismissing(" field ")" | field clause | words
func ParseSearch(text []byte, syntax Syntax) (Search, error) {
	if len(text) > syntax.MaxBytes {
		return Search{}, fmt.Errorf("the query is longer than %d bytes (query-max-example-size)", syntax.MaxBytes)
	}
	p := &searchParser{scanner: scanner{text: text, significant: `"|(){}[]:;-~*%`}, Syntax: syntax, Search: Search{Example: new(Example)}}
	if syntax.Dialect > 1 {
		p.significant += "'"
	}
	if p.peek() != 0 {
		p.root = p.expression()
	}
	if p.root == nil {
		p.root = either{}
	}
	if p.acceptAll("=>", "[") {
		p.root = both{p.root, p.nearest()}
	}
	if p.peek() != 0 {
		p.syntaxError()
	}
	return p.Search, p.err
}

// And narrows the example to the entries that match another as well, which must seek no words.
func (e *Example) And(other *Example) *Example {
	narrower := *e
	narrower.root = both{e.root, other.root}
	return &narrower
}

// Having is the example of the entries for which a reading with this ID gives some value.
func Having(id []byte, reading attribute.Reading) *Example {
	return &Example{root: &leaf{name: id, reading: reading}}
}

// expression, like the methods that it calls, returns nil for one of only stop words.
func (p *searchParser) expression() condition {
	if p.Dialect == 1 {
		return p.sequence(p.firstDialectUnion, p.atOperand)
	}
	return p.union(func() condition { return p.sequence(p.unary, p.atOperand) })
}

func (p *searchParser) firstDialectUnion() condition {
	return p.union(func() condition {
		if p.atWord() {
			return p.sequence(p.unary, p.atWord)
		}
		return p.unary()
	})
}

func (p *searchParser) atWord() bool { return p.peek() != 0 && (p.inWord(p.at) || p.atNumber()) }

func (p *searchParser) atOperand() bool {
	switch p.peek() {
	case '(', '-', '~', '*', '@', '$', '%', '"', '\'':
		return true
	}
	return p.atWord()
}

func (p *searchParser) union(choice func() condition) condition {
	var choices either
	for more := true; more; more = p.accept("|") {
		if c := choice(); c != nil {
			choices = append(choices, c)
		}
	}
	switch len(choices) {
	case 0:
		return nil
	case 1:
		return choices[0]
	}
	return choices
}

func (p *searchParser) sequence(part func() condition, continues func() bool) condition {
	var all both
	for more := true; more; more = continues() {
		if c := part(); c != nil {
			all = append(all, c)
		}
	}
	switch {
	case len(all) == 0:
		return nil
	case len(all) == 1:
		return all[0]
	case p.Slop >= 0 || p.InOrder:
		return &phrase{all, p.Slop, p.InOrder}
	}
	return all
}

func (p *searchParser) unary() condition {
	p.depth++
	defer func() { p.depth-- }()
	switch {
	case p.depth > p.MaxDepth:
		p.stop(fmt.Errorf("the query has more than %d levels (query-max-example-depth)", p.MaxDepth))
		return nil
	case p.seeksTooMuch():
		p.stop(errTooManyTerms)
		return nil
	case p.peek() == '-' && !p.atNumber(), p.peek() == '~':
		return p.prefixed()
	}
	c := p.primary()
	for p.acceptAll("=>", "{") {
		c = p.attributes(c)
	}
	return c
}

func (p *searchParser) prefixed() (c condition) {
	negates := p.text[p.at] == '-'
	p.at++
	if p.Dialect == 1 {
		c = p.sequence(p.firstDialectUnion, func() bool { return p.atOperand() && p.peek() != '-' && p.peek() != '~' && p.peek() != '"' })
	} else {
		c = p.unary()
	}
	switch {
	case c == nil:
		return nil
	case negates:
		return not{c}
	}
	return optional{c}
}

func (p *searchParser) primary() condition {
	switch {
	case p.accept("("):
		c := p.expression()
		p.expect(")")
		return c
	case p.peek() == '@':
		return p.clause()
	case p.Dialect > 1 && p.acceptAll("ismissing", "("):
		return p.missing()
	}
	return p.words()
}

// attributes reads those of a condition, up to the closing brace.
func (p *searchParser) attributes(c condition) condition {
	n, isNear := c.(*Near)
	weight := 1.0
	for p.accept("$") {
		start := p.at
		name := string(words.Fold(p.word()))
		p.expect(":")
		switch {
		case name == "weight":
			weight = p.float(0, math.MaxFloat32)
		case name == "slop":
			slop := int(p.float(-1, math.MaxInt32))
			c = rephrase(c, func(f *phrase) { f.slop = slop })
		case name == "inorder":
			inOrder := p.boolean()
			c = rephrase(c, func(f *phrase) { f.inOrder = inOrder })
		case name == "phonetic":
			if p.boolean() {
				p.stop(resp.Error("ERR PHONETIC is not supported"))
			}
		case !isNear || !p.vectorOption(n, name):
			p.failAt(start, "Invalid attribute")
		}
		p.accept(";")
	}
	p.expect("}")
	if c == nil || weight == 1 {
		return c
	}
	return weighted{c, weight}
}

// rephrase changes how near the parts of a sequence must be. Any other condition has no parts.
func rephrase(c condition, change func(*phrase)) condition {
	if all, isSequence := c.(both); isSequence {
		c = &phrase{all, -1, false}
	}
	if f, isPhrase := c.(*phrase); isPhrase {
		change(f)
	}
	return c
}

// value takes a word, or a parameter, of which it returns the value.
func (p *searchParser) value() []byte {
	if p.peek() != '$' || p.Dialect == 1 {
		return p.word()
	}
	starred := p.at > 0 && p.text[p.at-1] == '*'
	p.at++
	name := p.run(p.inWord)
	value, found := p.Params[string(name)]
	p.ParamBytes += len(value)
	switch {
	case !found:
		p.stop(resp.Error(fmt.Sprintf("No such parameter `%.64s`", name)))
	case len(p.text)+p.ParamBytes > p.MaxBytes:
		p.stop(fmt.Errorf("with each use of its parameters, the query is longer than %d bytes (query-max-example-size)", p.MaxBytes))
	case len(value) == 0 && (starred || p.byteAt(p.at) == '*'):
		p.stop(fmt.Errorf("the parameter '%.64s' is empty, and so with a star would match anything", name))
	default:
		return value
	}
	return nil
}

// number returns it in JSON's grammar.
func (p *searchParser) number() []byte {
	negated := p.acceptAll("-", "$")
	if negated {
		p.at--
	}
	p.peek()
	start := p.at
	text := schema.Number(p.value())
	switch {
	case text == nil:
		p.failAt(start, "Expected a number")
		return []byte("0")
	case !negated:
		return text
	case text[0] == '-':
		return text[1:]
	}
	return append([]byte("-"), text...)
}

func (p *searchParser) float(low, high float64) float64 {
	p.peek()
	start := p.at
	f, _ := strconv.ParseFloat(string(p.number()), 64) // which is infinite if out of range
	if f < low || f > high {
		p.failAt(start, "A number is out of range")
		return low
	}
	return f
}

func (p *searchParser) boolean() bool {
	p.peek()
	start := p.at
	b, err := strconv.ParseBool(string(words.Fold(p.value())))
	if err != nil {
		p.failAt(start, "Expected true or false")
	}
	return b
}
