package keyset_test

import (
	"cmp"
	"encoding/json"
	"math/big"
	"regexp"
	"slices"
	"strings"

	"gridis/internal/glob"
)

// The model says what an example means as plainly as it can, and shares no code with the product but glob.

// entry is a key with its attributes: nested for JSON, and flat otherwise.
type entry struct {
	key  string
	flat map[string]string
	json map[string]any
}

var (
	modelKey    = regexp.MustCompile(`^e:([^:]+):(0|-?[1-9]\d*)$`)
	modelNumber = regexp.MustCompile(`^-?(0|[1-9]\d*)(\.\d+)?([eE][+-]?\d+)?$`)
)

// load reads the entries of e:<group>:<id:int> with plain Redis commands.
func load(c client) (entries []entry) {
	for _, key := range c.texts("KEYS", "*") {
		parts := modelKey.FindStringSubmatch(key)
		if parts == nil {
			continue
		}
		e := entry{key: key, flat: map[string]string{}}
		switch string(c.do("TYPE", key).Text) {
		case "hash":
			for pair := range slices.Chunk(c.texts("HGETALL", key), 2) {
				e.flat[pair[0]] = pair[1]
			}
		case "string":
			if e.flat["$value"] = string(c.do("GET", key).Text); json.Valid([]byte(e.flat["$value"])) {
				e.json = decode(e.flat["$value"])
			}
		}
		e.flat["$key"], e.flat["group"], e.flat["id"] = key, parts[1], parts[2]
		entries = append(entries, e)
	}
	return entries
}

func decode(text string) (object map[string]any) {
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	_ = decoder.Decode(&object) // what is no object has no paths
	return object
}

// nodes is the values at a path, with arrays opened.
func nodes(node any, path []string) (found []any) {
	if elements, isArray := node.([]any); isArray {
		for _, element := range elements {
			found = append(found, nodes(element, path)...)
		}
		return found
	}
	if object, isObject := node.(map[string]any); isObject && len(path) > 0 {
		return nodes(object[path[0]], path[1:])
	}
	if node == nil || len(path) > 0 {
		return nil
	}
	return []any{node}
}

func textOf(node any) string {
	if text, isString := node.(string); isString {
		return text
	}
	return encode(node)
}

func encode(node any) string {
	text, _ := json.Marshal(node)
	return string(text)
}

func (e entry) values(name string) (all []string) {
	if text, found := e.flat[name]; found {
		return []string{text}
	}
	for _, node := range nodes(e.json, strings.Split(name, ".")) {
		all = append(all, textOf(node))
	}
	return all
}

func (e entry) matches(example map[string]any) bool {
	for name, wanted := range example {
		if !e.meets(name, wanted) {
			return false
		}
	}
	return true
}

func (e entry) meets(name string, wanted any) bool {
	object, isObject := wanted.(map[string]any)
	switch {
	case name == "$not":
		return !e.matches(object)
	case name == "$or", name == "$and":
		return (name == "$or") == slices.ContainsFunc(wanted.([]any), func(x any) bool { return e.matches(x.(map[string]any)) == (name == "$or") })
	case name == "o":
		return slices.ContainsFunc(e.inner(), func(inner entry) bool { return inner.matches(object) })
	case wanted == nil, wanted == "*", wanted == "":
		return true
	case !isObject:
		object = map[string]any{"$eq": wanted}
	case object["$exists"] != nil:
		return object["$exists"] == (len(e.values(name)) > 0)
	}
	return slices.ContainsFunc(e.values(name), func(text string) bool {
		for operator, operand := range object {
			if !passes(text, operator, operand) {
				return false
			}
		}
		return true
	})
}

// inner is the entry's objects under "o", of which a hash has one.
func (e entry) inner() (all []entry) {
	for _, node := range nodes(e.json, []string{"o"}) {
		object, _ := node.(map[string]any)
		all = append(all, entry{json: object})
	}
	if all != nil {
		return all
	}
	flat := map[string]string{}
	for name, text := range e.flat {
		if rest, under := strings.CutPrefix(name, "o."); under {
			flat[rest] = text
		}
	}
	return []entry{{flat: flat}}
}

func number(text string) *big.Rat {
	if !modelNumber.MatchString(text) {
		return nil
	}
	n, _ := new(big.Rat).SetString(text)
	return n
}

func passes(text, operator string, operand any) bool {
	switch operator {
	case "$in":
		return slices.ContainsFunc(operand.([]any), func(choice any) bool { return passes(text, "$eq", choice) })
	case "$nin":
		return !passes(text, "$in", operand)
	case "$ieq":
		return strings.EqualFold(text, operand.(string))
	case "$prefix":
		return strings.HasPrefix(text, operand.(string))
	case "$glob":
		return glob.Match(operand.(string), text)
	}
	order := strings.Compare(text, textOf(operand))
	if n, numeric := operand.(json.Number); numeric {
		if number(text) == nil {
			return false
		}
		order = number(text).Cmp(number(string(n)))
	}
	return map[string]bool{"$eq": order == 0, "$ne": order != 0, "$gt": order > 0, "$gte": order >= 0, "$lt": order < 0, "$lte": order <= 0}[operator]
}

func compareTexts(a, b string) int {
	switch x, y := number(a), number(b); {
	case x != nil && y != nil:
		return x.Cmp(y)
	case x != nil:
		return -1
	case y != nil:
		return 1
	}
	return strings.Compare(a, b)
}

// find is the keys of the matches, in the order of SORTBY.
func find(entries []entry, example string, sortBy ...string) (keys []string) {
	wanted := decode(example)
	matches := slices.DeleteFunc(slices.Clone(entries), func(e entry) bool { return !e.matches(wanted) })
	slices.SortFunc(matches, func(a, b entry) int {
		order := 0
		for _, attribute := range sortBy {
			if x, y := a.values(attribute), b.values(attribute); len(x) == 0 || len(y) == 0 {
				order = cmp.Or(order, len(y)-len(x))
			} else {
				order = cmp.Or(order, compareTexts(slices.MinFunc(x, compareTexts), slices.MinFunc(y, compareTexts)))
			}
		}
		return cmp.Or(order, strings.Compare(a.key, b.key))
	})
	for _, e := range matches {
		keys = append(keys, e.key)
	}
	return keys
}
