package example

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/tidwall/gjson"

	"gridis/internal/globe"
	"gridis/query/schema"
	"gridis/query/words"
)

// This file is the operators of an example that need a field of the keyset's schema.

var fieldOperators = map[string]schema.Type{
	"$tag": schema.TypeTag, "$words": schema.TypeText, "$phrase": schema.TypeText, "$wordprefix": schema.TypeText,
	"$within": schema.TypeGeo, "$near": schema.TypeVector,
}

// ErrNoField is wrapped by the error for an operator whose field the keyset lacks.
var ErrNoField = errors.New("the keyset has no such field")

// MaxTerms is how many words, stems and vectors one example may seek.
const MaxTerms = 4096

var errTooManyTerms = fmt.Errorf("a query can seek %d words, stems and vectors", MaxTerms)

// seeksTooMuch comes before one more is added.
func (e *Example) seeksTooMuch() bool { return len(e.terms)+len(e.Near) >= MaxTerms }

// fieldLeaf holds if one of a field's values passes some tests.
func fieldLeaf(f *schema.Field, tests ...test) *leaf {
	return &leaf{name: f.ID, reading: f, tests: tests}
}

func (p *parser) onField(operator string, name []byte, operand gjson.Result) condition {
	f, wanted := p.Schema.Field(name), fieldOperators[operator]
	switch {
	case f == nil || f.Type != wanted:
		p.fail("%s needs FIELD %.64s %v, and %w", operator, name, wanted, ErrNoField)
		return both{}
	case wanted == schema.TypeTag:
		return p.tags(f, operand)
	case wanted == schema.TypeGeo:
		return p.area(f, operand)
	case wanted == schema.TypeVector:
		return p.near(f, operand)
	case operand.Type != gjson.String:
		p.fail("%s takes a string, not %.64s", operator, operand.Raw)
	}
	return p.words(operator, f, []byte(operand.Str))
}

func (p *parser) tags(f *schema.Field, operand gjson.Result) condition {
	t := test{operator: in, texts: map[string]struct{}{}}
	for _, tag := range operand.Array() {
		if tag.Type != gjson.String {
			p.fail("$tag takes a string or an array of them, not %.64s", operand.Raw)
		}
		t.texts[string(f.Tag([]byte(tag.Str)))] = struct{}{}
	}
	return fieldLeaf(f, t)
}

// words matches nothing if the operand has only stop words, or none.
func (p *parser) words(operator string, f *schema.Field, operand []byte) condition {
	e, text := p.current, &p.Schema.Text
	var all both
	for word, rest := words.AppendNext(nil, operand); len(word) > 0 && p.err == nil; word, rest = words.AppendNext(nil, rest) {
		switch {
		case e.seeksTooMuch():
			p.fail("%w", errTooManyTerms)
		case operator == "$wordprefix":
			all = append(all, e.newTerm(text, text.MaskOf(f), test{operator: prefix, text: word}))
		case text.StopList.Has(word):
		case operator == "$phrase":
			all = append(all, e.word(text, text.MaskOf(f), word, nil))
		default:
			all = append(all, e.word(text, text.MaskOf(f), word, text.Language))
		}
	}
	switch {
	case len(all) == 0:
		return either{}
	case operator == "$phrase":
		return &phrase{all, 0, true}
	}
	return all
}

func (p *parser) area(f *schema.Field, operand gjson.Result) condition {
	numbers := operand.Array()
	for _, n := range numbers {
		if n.Type != gjson.Number {
			numbers = nil
		}
	}
	if len(numbers) != 3 {
		p.fail("$within takes [longitude, latitude, metres], not %.64s", operand.Raw)
		return both{}
	}
	c, err := circle(f, numbers[0].Num, numbers[1].Num, numbers[2].Num)
	if err != nil {
		p.fail("%w", err)
	}
	return c
}

func circle(f *schema.Field, longitude, latitude, metres float64) (condition, error) {
	area := &globe.Area{Centre: globe.Point{Longitude: longitude, Latitude: latitude}, Radius: metres}
	if !area.Centre.OnMap() || !(metres >= 0) {
		return both{}, fmt.Errorf("invalid place or radius: %g,%g within %g metres", longitude, latitude, metres)
	}
	return fieldLeaf(f, test{operator: inArea, area: area}), nil
}

func (p *parser) near(f *schema.Field, operand gjson.Result) condition {
	target, radius, ef := operand, math.Inf(1), f.Vector.SearchEF
	if operand.IsObject() {
		p.each(operand, func(name string, member gjson.Result) {
			switch {
			case name == "vector":
				target = member
			case name == "radius" && member.Type == gjson.Number:
				radius = member.Num
			case name == "ef" && member.Type == gjson.Number && 1 <= member.Num && member.Num <= schema.MaxEF:
				ef = int(member.Num)
			default:
				p.fail(`$near takes an array, or {"vector":[...],"radius":n,"ef":n}, and not "%.64s":%.64s`, name, member.Raw)
			}
		})
	}
	components := f.Vector.FromJSON(target)
	if components == nil || p.current.seeksTooMuch() {
		p.fail("$near on '%.64s' needs a vector of %d numbers", f.Name, f.Vector.Dim)
		return both{}
	}
	n := p.current.newNear(f, components, radius)
	n.EF = ef
	return n
}

// throughField has a comparison with numbers read the numeric field of its name, if there is one, and so use that field's index.
func (p *parser) throughField(l *leaf) *leaf {
	f := p.Schema.Field(l.name)
	if f == nil || f.Type != schema.TypeNumeric || len(l.tests) == 0 || slices.ContainsFunc(l.tests, func(t test) bool { return !t.numeric }) {
		return l
	}
	return fieldLeaf(f, l.tests...)
}

// onlyFieldOperators reports whether an object has no others. They are about a whole field, and not one of its elements.
func onlyFieldOperators(object gjson.Result) (only bool) {
	object.ForEach(func(name, _ gjson.Result) bool {
		_, only = fieldOperators[name.Str]
		return only
	})
	return only
}
