package example

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"gridis/query/attribute"
	"gridis/query/schema"
)

// Rules are what an example must keep to.
type Rules struct {
	MaxBytes, MaxDepth int
	// ForWriting refuses wildcards and empty objects and arrays, so that an unset variable cannot select everything.
	ForWriting bool
	// Schema is the keyset's, and SchemaOf finds that of a keyset in $has or $parent. Each is nil if there is none.
	Schema   *schema.Schema
	SchemaOf func(keyset string) *schema.Schema
}

// Parse reads an example, or the word ALL. It keeps none of text.
func Parse(text []byte, rules Rules) (*Example, error) {
	if len(text) > rules.MaxBytes {
		return nil, fmt.Errorf("the example is longer than %d bytes (query-max-example-size)", rules.MaxBytes)
	}
	if bytes.EqualFold(text, []byte("ALL")) {
		return Everything(), nil
	}
	object, err := attribute.ParseObject(text, rules.MaxDepth)
	if err != nil {
		return nil, fmt.Errorf("the example %w", err)
	}
	p := parser{Rules: rules, pathRoom: 16 * rules.MaxBytes}
	e := p.example(object)
	if p.err != nil {
		return nil, p.err
	}
	return e, nil
}

// parser stops at its first fault.
type parser struct {
	Rules
	current  *Example
	pathRoom int // nesting repeats names, which must not take memory out of all proportion
	err      error
}

func (p *parser) fail(format string, args ...any) {
	if p.err == nil {
		p.err = fmt.Errorf(format, args...)
	}
}

func (p *parser) example(object gjson.Result) *Example {
	outer, e := p.current, new(Example)
	p.current = e
	e.root = p.object(object, nil)
	p.current = outer
	return e
}

// each visits the members of an object or an array.
func (p *parser) each(node gjson.Result, visit func(name string, member gjson.Result)) {
	empty := true
	node.ForEach(func(name, member gjson.Result) bool {
		empty = false
		visit(name.Str, member)
		return p.err == nil
	})
	if empty && p.ForWriting {
		p.fail("a command that writes refuses an empty object or array in its example; to select every entry, use ALL")
	}
}

// object reads the conditions on an attribute and the paths under it, or with a nil path on the entry.
func (p *parser) object(node gjson.Result, path []byte) condition {
	var all both
	var own *leaf
	p.each(node, func(name string, member gjson.Result) {
		operator, compares := operators[name]
		_, needsField := fieldOperators[name]
		switch {
		case (compares || needsField || name == "$exists") && path == nil:
			p.fail(`%s needs an attribute, as in {"age":{"%[1]s":...}}`, name)
		case compares && own != nil && slices.ContainsFunc(own.tests, func(t test) bool { return t.operator == operator }):
			// A plan intersects a leaf's tests one by one, so they must be few.
			p.fail("%s is given twice for '%.64s'", name, path)
		case compares && own == nil:
			own = &leaf{name: path}
			all = append(all, own)
			fallthrough
		case compares:
			own.tests = append(own.tests, p.test(operator, name, member))
		case needsField:
			all = append(all, p.onField(name, path, member))
		case name == "$exists" && !member.IsBool():
			p.fail("$exists takes true or false, not %.64s", member.Raw)
		case name == "$exists":
			all = append(all, &leaf{name: path, absent: !member.Bool()})
		case name == "$and":
			all = append(all, p.list(name, member, path)...)
		case name == "$or":
			all = append(all, either(p.list(name, member, path)))
		case name == "$not" && !member.IsObject():
			p.fail("$not takes an object, not %.64s", member.Raw)
		case name == "$not":
			all = append(all, not{p.object(member, path)})
		case name == "$has":
			all = append(all, p.has(member, path)...)
		case name == "$parent" && (path != nil || !member.IsObject()):
			p.fail(`$parent is about the entry, and takes an object, as in {"$parent":{"customers":{...}}}`)
		case name == "$parent":
			all = append(all, p.relatives(name, member)...)
		case strings.HasPrefix(name, "$") && (path != nil || name != string(attribute.Key) && name != string(attribute.Value)):
			p.fail("unknown operator '%.64s'", name)
		default:
			all = append(all, p.attribute(p.extend(path, name), member))
		}
	})
	if len(all) == 1 {
		return all[0]
	}
	return all
}

func (p *parser) extend(path []byte, name string) []byte {
	const namesKept = 32
	longer := append(make([]byte, 0, len(path)+1+len(name)), path...)
	if path != nil {
		longer = append(longer, '.')
	}
	longer = append(longer, name...)
	p.pathRoom -= len(longer)
	if p.pathRoom < 0 {
		p.fail("the example's paths, written out, are longer than 16 times query-max-example-size")
	}
	if e := p.current; len(e.names) < namesKept && !slices.ContainsFunc(e.names, func(n []byte) bool { return bytes.Equal(n, longer) }) {
		e.names = append(e.names, longer)
	}
	return longer
}

func (p *parser) attribute(path []byte, node gjson.Result) condition {
	switch {
	case node.IsArray():
		p.fail(`'%.64s' is given an array; to match any of several values, use {"$in":[...]}`, path)
	case node.IsObject():
		c := p.object(node, path)
		if l, isLeaf := c.(*leaf); isLeaf && (!l.absent || bytes.Equal(l.name, path)) {
			return p.throughField(l)
		}
		if onlyFieldOperators(node) {
			return c
		}
		return within{path, c}
	case node.Type != gjson.Null && node.Raw != `""` && node.Str != "*":
		return p.throughField(&leaf{name: path, tests: []test{p.test(equal, "$eq", node)}})
	case p.ForWriting:
		p.fail("a command that writes refuses the wildcard %s for '%.64s'; leave it out, or use $eq or ALL", node.Raw, path)
	}
	return both{}
}

func (p *parser) list(operator string, node gjson.Result, path []byte) (conditions []condition) {
	p.eachObject(operator, node, func(object gjson.Result) { conditions = append(conditions, p.object(object, path)) })
	return conditions
}

func (p *parser) eachObject(operator string, node gjson.Result, visit func(gjson.Result)) {
	p.each(node, func(_ string, element gjson.Result) {
		if node.IsArray() && element.IsObject() {
			visit(element)
		} else {
			p.fail("%s takes an array of objects, not %.64s", operator, node.Raw)
		}
	})
	if !node.IsArray() {
		p.fail("%s takes an array of objects, not %.64s", operator, node.Raw)
	}
}

func (p *parser) has(node gjson.Result, path []byte) (conditions []condition) {
	if path != nil {
		p.fail("$has is about the entry, so it cannot stand under '%.64s'", path)
	}
	p.eachObject("$has", node, func(clause gjson.Result) { conditions = append(conditions, p.relatives("$has", clause)...) })
	return conditions
}

func (p *parser) relatives(operator string, clause gjson.Result) (conditions []condition) {
	p.each(clause, func(keyset string, object gjson.Result) {
		if !object.IsObject() {
			p.fail("%s needs an object for the keyset '%.64s', not %.64s", operator, keyset, object.Raw)
			return
		}
		outer := p.Schema
		if p.SchemaOf != nil {
			p.Schema = p.SchemaOf(keyset)
		}
		h := &Has{Parent: operator == "$parent", Keyset: keyset, Example: p.example(object)}
		p.Schema = outer
		p.current.Has, conditions = append(p.current.Has, h), append(conditions, h)
	})
	return conditions
}
