package json

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"strconv"
	"sync"

	"github.com/go-json-experiment/json/jsontext"

	"gridis/store"
)

type parser struct {
	Builder
	source  bytes.Buffer
	decoder jsontext.Decoder
}

var parsers = sync.Pool{New: func() any { return new(parser) }}

// The Builder deals with repeated names, in memory that is accounted for.
var allowRepeats = jsontext.AllowDuplicateNames(true)

// Parse reads one value from JSON text, into a transaction's working memory.
func Parse(tx *store.Tx, text []byte) (Value, error) {
	p := newParser(tx, len(text))
	defer p.release()
	if err := p.value(text); err != nil {
		return Value{}, err
	}
	return p.Value()
}

// ParseElements is Parse for an array that has the value of each text.
func ParseElements(tx *store.Tx, texts [][]byte) (Value, error) {
	p := newParser(tx, len(texts[0]))
	defer p.release()
	p.Begin(Array)
	for _, text := range texts {
		if err := p.value(text); err != nil {
			return Value{}, err
		}
	}
	p.End()
	return p.Value()
}

func newParser(tx *store.Tx, bytes int) *parser {
	p := parsers.Get().(*parser)
	open := p.open[:0]
	p.Builder = NewBuilder(tx, bytes)
	p.open = open
	return p
}

func (p *parser) value(text []byte) error {
	p.read(text)
	for more := true; more; more = p.decoder.StackDepth() > 0 {
		if err := p.token(); err != nil || p.err != nil {
			return cmp.Or(p.err, explain(err, len(text)))
		}
	}
	if rest := bytes.TrimLeft(text[p.decoder.InputOffset():], " \t\r\n"); len(rest) > 0 {
		return errSyntax(len(text)-len(rest), "expected nothing after the value")
	}
	return nil
}

// read makes the decoder work on text in place.
func (p *parser) read(text []byte) {
	p.source = *bytes.NewBuffer(text)
	p.decoder.Reset(&p.source, allowRepeats)
}

func (p *parser) release() {
	p.Builder = Builder{open: p.open}
	p.read(nil)
	parsers.Put(p)
}

func (p *parser) token() error {
	switch p.decoder.PeekKind() {
	case '"':
		return p.string()
	case '0':
		return p.number()
	}
	token, err := p.decoder.ReadToken()
	switch token.Kind() {
	case 'n':
		p.data = append(p.item(0), tagNull)
	case 'f':
		p.data = append(p.item(0), tagFalse)
	case 't':
		p.data = append(p.item(0), tagTrue)
	case '[':
		p.Begin(Array)
	case '{':
		p.Begin(Object)
	case ']', '}':
		p.End()
	}
	return err
}

func (p *parser) string() error {
	quoted, err := p.decoder.ReadValue()
	if err != nil {
		return err
	}
	text := []byte(quoted[1 : len(quoted)-1])
	if bytes.IndexByte(text, '\\') >= 0 {
		p.tx.Borrow(len(text))
		text, err = jsontext.AppendUnquote(make([]byte, 0, len(text)), quoted)
	}
	if container, tokens := p.decoder.StackIndex(p.decoder.StackDepth()); container == '{' && tokens%2 == 1 {
		p.Name(text)
	} else {
		p.String(text)
	}
	return err
}

func (p *parser) number() error {
	digits, err := p.decoder.ReadValue()
	if err != nil {
		return err
	}
	v, ok := appendNumber(p.item(0), digits)
	if !ok {
		return errSyntax(int(p.decoder.InputOffset())-len(digits), "number out of range")
	}
	p.data = v
	return nil
}

// ParseNumber reads text that has the form of a JSON number, and reports whether that is within the range of a double.
func ParseNumber(digits []byte) (Value, bool) {
	data, ok := appendNumber(nil, digits)
	return Value{data: data}, ok
}

func appendNumber(dst, digits []byte) (_ []byte, ok bool) {
	const longestInteger = 20
	if len(digits) <= longestInteger && !bytes.ContainsAny(digits, ".eE") {
		if digits[0] != '-' {
			if n, err := strconv.ParseUint(string(digits), 10, 64); err == nil {
				return appendUint(dst, n), true
			}
		} else if n, err := strconv.ParseInt(string(digits), 10, 64); err == nil && n != 0 { // only a double has -0
			return appendInt(dst, n), true
		}
	}
	f, err := strconv.ParseFloat(string(digits), 64)
	return appendFloat(dst, f), err == nil
}

func explain(err error, length int) error {
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return errSyntax(length, "expected more")
	}
	if fault, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		return errSyntax(int(fault.ByteOffset), fault.Err.Error())
	}
	return err
}

func errSyntax(offset int, problem string) error {
	return fmt.Errorf("invalid JSON at byte %d: %s", offset, problem)
}
