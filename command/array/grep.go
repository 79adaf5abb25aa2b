package array

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"regexp"
	"regexp/syntax"
	"slices"

	"gridis/command"
	"gridis/internal/glob"
	"gridis/internal/regexpsize"
	"gridis/resp"
	"gridis/store"
	"gridis/store/array"
)

const (
	maxPredicates  = 250
	maxRegexpBytes = 2048
)

type predicateKind uint8

const (
	exact predicateKind = iota
	contains
	globbed
	regular
)

var predicateWords = [...]string{"EXACT", "MATCH", "GLOB", "RE"}

type predicate struct {
	kind   predicateKind
	text   []byte
	regexp *regexp.Regexp
}

// A search is an ARGREP.
type search struct {
	listing
	tx               *store.Tx
	predicates       []predicate
	needsAll, noCase bool
	lowered          []byte
}

func grep(c *command.Call) error {
	s := search{tx: c.Tx, listing: listing{limit: math.MaxInt64}}
	o := command.ReadOptions(c.Args[1:])
	s.from, s.to = readBound(&o), readBound(&o)
	for o.More() {
		s.readOption(&o)
	}
	if len(s.predicates) == 0 {
		o.Fail(command.ErrSyntax)
	}
	for i := 0; i < len(s.predicates) && o.Err() == nil; i++ {
		o.Fail(s.prepare(&s.predicates[i]))
	}
	if o.Err() != nil {
		return o.Err()
	}
	a, err := open(c)
	if err != nil {
		return err
	}
	last := max(a.Len(), 1) - 1
	for _, bound := range []*uint64{&s.from, &s.to} {
		if *bound == lastSet {
			*bound = last
		}
	}
	return s.reply(c, &a, s.matches)
}

// lastSet is the bound +, until the array is known.
const lastSet = array.MaxIndex + 1

func readBound(o *command.Options) uint64 {
	switch {
	case o.Accept("-"):
		return 0
	case o.Accept("+"):
		return lastSet
	}
	index, err := parseIndex(o.Next())
	o.Fail(err)
	return index
}

func (s *search) readOption(o *command.Options) {
	switch {
	case o.Accept("AND"):
		s.needsAll = true
	case o.Accept("OR"):
		s.needsAll = false
	case o.Accept("LIMIT"):
		s.readLimit(o)
	case o.Accept("WITHVALUES"):
		s.withValues = true
	case o.Accept("NOCASE"):
		s.noCase = true
	default:
		kind := slices.IndexFunc(predicateWords[:], o.Accept)
		if kind < 0 {
			o.Fail(command.ErrSyntax)
		}
		s.predicates = append(s.predicates, predicate{kind: predicateKind(kind), text: o.Next()})
		if len(s.predicates) > maxPredicates {
			o.Fail(fmt.Errorf("too many predicates, maximum is %d", maxPredicates))
		}
	}
}

func (s *search) prepare(p *predicate) (err error) {
	switch {
	case p.kind == regular:
		p.regexp, err = s.compile(p.text)
	case s.noCase:
		p.text = s.lower(nil, p.text)
	}
	return err
}

func (s *search) compile(pattern []byte) (*regexp.Regexp, error) {
	switch {
	case len(pattern) == 0:
		return nil, resp.Error("ERR regular expression is empty")
	case len(pattern) > maxRegexpBytes:
		return nil, fmt.Errorf("regular expression is too long, maximum is %d bytes", maxRegexpBytes)
	}
	size, err := regexpsize.Instructions(string(pattern))
	if fault, is := errors.AsType[*syntax.Error](err); is {
		if fault.Code == syntax.ErrInvalidEscape && len(fault.Expr) == 2 && fault.Expr[1]-'1' < 9 {
			return nil, resp.Error("ERR regular expression backreferences are not supported")
		}
		return nil, fmt.Errorf("invalid regular expression: %s", fault.Code)
	}
	s.tx.Borrow(regexpsize.BytesPerInstruction * (len(pattern) + size))
	s.tx.Work(size)
	if s.noCase {
		return regexp.Compile("(?si)" + string(pattern))
	}
	return regexp.Compile("(?s)" + string(pattern))
}

// lower changes only the letters of ASCII, since a value may be any bytes.
func (s *search) lower(dst, text []byte) []byte {
	dst = store.Grow(s.tx, dst, len(text))
	for _, b := range text {
		if b-'A' < 26 {
			b += 'a' - 'A'
		}
		dst = append(dst, b)
	}
	return dst
}

func (s *search) matches(value []byte) bool {
	if s.noCase {
		s.lowered = s.lower(s.lowered[:0], value)
		value = s.lowered
	}
	for i := range s.predicates {
		s.tx.Work(1 + len(value)>>6)
		if s.predicates[i].holds(value) != s.needsAll {
			return !s.needsAll
		}
	}
	return s.needsAll
}

func (p *predicate) holds(value []byte) bool {
	switch p.kind {
	case exact:
		return bytes.Equal(value, p.text)
	case contains:
		return bytes.Contains(value, p.text)
	case globbed:
		return glob.Match(p.text, value) && (len(value) > 0 || len(p.text) == 0) // in Redis, * needs a byte here
	}
	return p.regexp.Match(value)
}
