package json

import (
	"bytes"
	"math"
	"strconv"
)

// Style is the white space in printed JSON. The zero Style has none.
type Style struct {
	Newline []byte // before each item, and after the last
	Indent  []byte // after each Newline, once for each level
	Space   []byte // after a member's colon
}

// Printer writes JSON text.
type Printer struct {
	Style
	// Text is what has been printed, and not drained.
	Text []byte
	// Drain, if not nil, is given the text whenever there is much of it. It reports false to stop the printing.
	Drain func(text []byte) bool

	depth   int
	empty   bool // the latest container has had no item
	stopped bool
}

// drainBytes is how much text a Printer gathers, and the most input that it takes before it looks again.
const drainBytes = 16 << 10

// AppendText adds a value as JSON text with no white space.
func AppendText(dst []byte, v Value) []byte {
	p := Printer{Text: dst}
	p.Value(v)
	return p.Text
}

// Reset starts again, with the same buffer and Drain.
func (p *Printer) Reset(style Style) { *p = Printer{Style: style, Text: p.Text[:0], Drain: p.Drain} }

// Stopped reports whether Drain has stopped the printing.
func (p *Printer) Stopped() bool { return p.stopped }

// Value prints a value, or null for a Missing one.
func (p *Printer) Value(v Value) {
	switch kind := v.Kind(); kind {
	case Missing, Null:
		p.Text = append(p.Text, "null"...)
	case Boolean:
		p.Text = strconv.AppendBool(p.Text, v.Bool())
	case Integer:
		if n, ok := v.Int(); ok {
			p.Text = strconv.AppendInt(p.Text, n, 10)
		} else {
			p.Text = strconv.AppendUint(p.Text, v.Uint(), 10)
		}
	case Number:
		p.Text = appendDecimal(p.Text, v.Float())
	case String:
		p.quote(v.Text())
	default:
		p.Begin(kind)
		for item := v.Items(0); item.Next() && !p.stopped; {
			p.Item(kind, item.Name)
			p.Value(item.Value)
		}
		p.End(kind)
	}
}

// Begin starts an Array or an Object. Each of its values comes after an Item.
func (p *Printer) Begin(container Kind) {
	p.Text = append(p.Text, "[{"[container-Array])
	p.depth++
	p.empty = true
}

// Item starts an element of an array, which has no name, or a member of an object.
func (p *Printer) Item(container Kind, name []byte) {
	if !p.empty {
		p.Text = append(p.Text, ',')
	}
	p.empty = false
	p.drain()
	p.newLine()
	if container == Object {
		p.quote(name)
		p.Text = append(p.Text, ':')
		p.write(p.Space)
	}
}

// End ends the latest container.
func (p *Printer) End(container Kind) {
	p.depth--
	if !p.empty {
		p.newLine()
	}
	p.Text, p.empty = append(p.Text, "]}"[container-Array]), false
}

func (p *Printer) newLine() {
	p.write(p.Newline)
	for level := 0; level < p.depth && len(p.Indent) > 0; level++ {
		p.write(p.Indent)
	}
}

func (p *Printer) write(text []byte) {
	for len(text) > 0 && !p.stopped {
		n := min(len(text), drainBytes)
		p.Text, text = append(p.Text, text[:n]...), text[n:]
		p.drain()
	}
}

func (p *Printer) drain() {
	if len(p.Text) >= drainBytes && p.Drain != nil {
		p.stopped = p.stopped || !p.Drain(p.Text)
		p.Text = p.Text[:0]
	}
}

// escapes has the letter after the backslash, for each byte that needs one.
var escapes = func() (letters [256]byte) {
	for b := range ' ' {
		letters[b] = 'u'
	}
	for i, b := range []byte("\"\\\b\f\n\r\t") {
		letters[b] = `"\bfnrt`[i]
	}
	return letters
}()

func (p *Printer) quote(text []byte) {
	const hex = "0123456789abcdef"
	p.Text = append(p.Text, '"')
	plain := 0
	for i, b := range text {
		if escapes[b] == 0 {
			continue
		}
		p.write(text[plain:i])
		p.Text, plain = append(p.Text, '\\', escapes[b]), i+1
		if escapes[b] == 'u' {
			p.Text = append(p.Text, '0', '0', hex[b>>4], hex[b&15])
		}
		p.drain()
	}
	p.write(text[plain:])
	p.Text = append(p.Text, '"')
}

// appendDecimal writes the fewest digits that give f back, in a form that is not an integer's: 1.0, 0.5 or 1e16.
func appendDecimal(dst []byte, f float64) []byte {
	start := len(dst)
	if size := math.Abs(f); size == 0 || 1e-5 <= size && size < 1e16 {
		dst = strconv.AppendFloat(dst, f, 'f', -1, 64)
		if bytes.IndexByte(dst[start:], '.') < 0 {
			dst = append(dst, ".0"...)
		}
		return dst
	}
	dst = strconv.AppendFloat(dst, f, 'e', -1, 64)
	e := bytes.LastIndexByte(dst, 'e') + 1
	exponent, _ := strconv.Atoi(string(dst[e:])) // Go writes it with a sign, and two digits or more
	return strconv.AppendInt(dst[:e], int64(exponent), 10)
}
