// Package pattern describes a family of keys, such as order:<region>:<id:int>.
package pattern

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// The limits of a pattern.
const (
	MaxBytes      = 1024
	MaxAttributes = 16
)

// Type says what an attribute may hold.
type Type uint8

// The types.
const (
	Text    Type = iota // anything without a colon, or the character that follows it in the pattern
	Int                 // a Text that is a 64-bit integer, with no leading zeros
	UID                 // a Text that can be generated
	Rest                // anything
	Escaped             // anything, with what a Text cannot hold written as %3A is
)

var typeNames = []string{"text", "int", "uid", "rest", "escaped"}

// Attribute is a named part of a key. It is never empty.
type Attribute struct {
	Name string
	Type Type
	stop byte // besides a colon
}

// Pattern never changes.
type Pattern struct {
	Attributes []Attribute
	source     string
	pieces     []piece
	among      []string // if not nil, a key must also start with one of these
}

// A piece is a literal, and then an attribute's number or one of these.
const (
	star = -1 - iota
	end
)

type piece struct {
	literal string
	then    int
}

// Is tells a pattern from a name.
func Is(text []byte) bool { return slices.Contains(text, '<') || slices.Contains(text, '*') }

// Parse reads a pattern.
func Parse(source string) (*Pattern, error) {
	p := &Pattern{source: source}
	if err := p.parse(source); err != nil {
		return nil, fmt.Errorf("bad pattern '%.128s': %w", source, err)
	}
	return p, nil
}

// OfPrefixes is the family of the keys that start with any of some texts, or with none of all keys.
func OfPrefixes(prefixes [][]byte) *Pattern {
	p, common := new(Pattern), ""
	for i, prefix := range prefixes {
		if i == 0 {
			common = string(prefix)
		}
		for !bytes.HasPrefix(prefix, []byte(common)) {
			common = common[:min(len(common)-1, len(prefix))]
		}
		p.among = append(p.among, string(prefix))
	}
	p.source, p.pieces = strings.Join(p.among, "* ")+"*", []piece{{common, star}, {"", end}}
	return p
}

func (p *Pattern) parse(rest string) (err error) {
	switch {
	case len(rest) > MaxBytes:
		return fmt.Errorf("it is longer than %d bytes", MaxBytes)
	case !Is([]byte(rest)):
		return errors.New("it needs an <attribute> or a *")
	}
	for at := strings.IndexAny(rest, "<*"); at >= 0 && err == nil; at = strings.IndexAny(rest, "<*") {
		if at == 0 && len(p.pieces) > 0 {
			return errors.New("two attributes or stars need a character between them")
		}
		if rest[at] == '*' {
			p.pieces, rest = append(p.pieces, piece{rest[:at], star}), rest[at+1:]
			continue
		}
		declaration, after, closed := strings.Cut(rest[at+1:], ">")
		if !closed {
			return errors.New("a < has no >")
		}
		p.pieces, rest = append(p.pieces, piece{rest[:at], len(p.Attributes)}), after
		err = p.declare(declaration, after)
	}
	p.pieces = append(p.pieces, piece{rest, end})
	return err
}

var validName = regexp.MustCompile(`^[\w-]+$`)

// IsName reports whether text is letters, digits, _ and -.
func IsName(text string) bool { return validName.MatchString(text) }

func (p *Pattern) declare(declaration, after string) error {
	name, typeName, typed := strings.Cut(declaration, ":")
	a := Attribute{Name: name, stop: (after + ":")[0]}
	known := slices.Index(typeNames, strings.ToLower(typeName))
	if known >= 0 {
		a.Type = Type(known)
	}
	switch {
	case !IsName(name):
		return fmt.Errorf("the attribute name '%s' must be letters, digits, _ and -", name)
	case p.Find([]byte(name)) >= 0:
		return fmt.Errorf("the attribute '%s' comes twice", name)
	case typed && known < 0:
		return fmt.Errorf("the type '%s' is not one of %s", typeName, strings.Join(typeNames, ", "))
	case a.Type == Rest && after != "":
		return fmt.Errorf("the rest attribute '%s' must come last", name)
	case a.Type == UID && strings.IndexByte(uidAlphabet, a.stop) >= 0:
		return fmt.Errorf("the uid '%s' cannot be followed by a digit or a capital letter", name)
	case a.Type == Escaped && strings.IndexByte(escapeAlphabet, a.stop) >= 0:
		return fmt.Errorf("the escaped attribute '%s' cannot be followed by %%, a digit or a capital from A to F", name)
	case len(p.Attributes) == MaxAttributes:
		return fmt.Errorf("it has more than %d attributes", MaxAttributes)
	}
	p.Attributes = append(p.Attributes, a)
	return nil
}

// String is the pattern as it was written.
func (p *Pattern) String() string { return p.source }

// Prefix is the text that all its keys start with.
func (p *Pattern) Prefix() string { return p.pieces[0].literal }

// MayOverlap reports false if no key can be of both patterns.
func (p *Pattern) MayOverlap(other *Pattern) bool {
	return strings.HasPrefix(p.Prefix(), other.Prefix()) || strings.HasPrefix(other.Prefix(), p.Prefix())
}

// Find returns the number of an attribute, or -1.
func (p *Pattern) Find(name []byte) int {
	for i := range p.Attributes {
		if p.Attributes[i].Name == string(name) {
			return i
		}
	}
	return -1
}

// HasStar reports whether the attributes fall short of giving the key.
func (p *Pattern) HasStar() bool { return len(p.pieces) > len(p.Attributes)+1 }
