package keyset_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
)

// generator draws from few keys and values, so that they meet often.
type generator struct{ *rand.Rand }

var (
	someTexts = []string{
		"0", "-0", "1", "1.0", "1e0", "2", "10", "-3", "2.5", "007", "9007199254740992", "9007199254740993",
		"", "*", "-", "1x", "a", "a\x00", "a\x01b", "ab", "b", "true", strings.Repeat("long", 300),
	}
	someNames = []string{"a", "a", "b", "c", "o.x", "group", "id", "$value", "$key"}
)

func pick[T any](g generator, choices ...T) T { return choices[g.IntN(len(choices))] }

func (g generator) key() string {
	return fmt.Sprintf(pick(g, "e:%s:%d", "e:%s:%d", "e:%s:%d", "e:%s:%d", "e:%s:0%d"), pick(g, "{t}", "{t}", "a", "1"), g.IntN(16))
}

func (g generator) text() string { return pick(g, someTexts...) }

func (g generator) scalar() any {
	text := g.text()
	switch {
	case text == "true":
		return true
	case number(text) != nil && g.IntN(3) > 0:
		return json.Number(text)
	}
	return text
}

func (g generator) several(item func() any) (items []any) {
	for range pick(g, 1, 2, 2, 3, 3, 3, 3, 40) {
		items = append(items, item())
	}
	return items
}

func (g generator) document() string {
	inner := func() any { return map[string]any{pick(g, "x", "x", "z"): g.scalar(), "y": g.scalar()} }
	return encode(map[string]any{
		"a": pick[any](g, g.scalar(), g.several(g.scalar), nil), pick(g, "b", "c", "id"): g.scalar(),
		"o": pick[any](g, inner(), g.several(inner), nil),
	})
}

func (g generator) write() []string {
	key, name := g.key(), pick(g, "a", "a", "b", "c", "o.x", "o.y")
	switch n := g.IntN(200); {
	case n == 0:
		return []string{"FLUSHDB"}
	case n < 4:
		return []string{"SWAPDB", "0", "1"}
	case n < 70:
		return []string{"HSET", key, name, g.text(), pick(g, "a", "b", "group"), g.text()}
	}
	return pick(g, [][]string{
		{"SET", key, g.document()}, {"SET", key, g.document()}, {"SET", key, g.text()}, {"APPEND", key, pick(g, " ", "}")},
		{"HDEL", key, name}, {"HINCRBY", key, name, "1"}, {"HPEXPIRE", key, strconv.Itoa(1 + g.IntN(20)), "FIELDS", "1", name},
		{"PEXPIRE", key, strconv.Itoa(g.IntN(40))}, {"DEL", key}, {"SADD", key, "m"},
		{"RENAME", key, g.key()}, {"COPY", key, g.key(), "REPLACE"}, {"MOVE", key, "1"},
		{"KEYSET.DEL", "indexed", encode(map[string]any{"a": g.scalar(), "id": g.IntN(16)})},
		{"KEYSET.TAKE", "indexed", `{"b":{"$gte":1}}`},
	}...)
}

// batch is the words of a BATCH, in which queries bring the indexes up to date at awkward moments.
func (g generator) batch(depth int) (words []string) {
	for range 1 + g.IntN(pick(g, 4, 4, 40)) {
		switch n := g.IntN(10); {
		case n == 0 && depth < 2:
			words = slices.Concat(words, []string{"("}, g.batch(depth+1), []string{")"})
		case n == 1:
			words = append(words, "KEYSET.COUNT", "indexed", `{"a":1}`, ";")
		case n == 2 && depth > 0:
			words = slices.Concat(words, pick(g, []string{"FLUSHDB", ";"}, []string{"SWAPDB", "0", "1", ";"}))
		default:
			words = append(append(words, g.write()...), ";")
		}
	}
	return words
}

func (g generator) example(depth int) map[string]any {
	example := map[string]any{}
	inner := func() any { return g.example(depth + 1) }
	for range pick(g, 1, 1, 1, 2) {
		switch n := g.IntN(12); {
		case n == 0 && depth < 2:
			example["$not"] = inner()
		case n == 1 && depth < 2:
			example[pick(g, "$or", "$and")] = []any{inner(), inner()}
		case n == 2:
			name := pick(g, someNames...)
			example[pick(g, "$or", "$and")] = []any{map[string]any{name: g.condition()}, map[string]any{name: g.condition()}}
		case n == 3:
			example["o"] = map[string]any{"x": g.condition(), pick(g, "x", "y"): g.condition()}
		case n == 4:
			example["group"], example["id"] = pick(g, "{t}", "a", "1"), map[string]any{"$in": g.several(func() any { return g.IntN(16) })}
		default:
			example[pick(g, someNames...)] = g.condition()
		}
	}
	return example
}

func (g generator) condition() any {
	comparison := func() string { return pick(g, "$eq", "$ne", "$gt", "$gte", "$lt", "$lte") }
	return pick(g, g.scalar(), g.scalar(),
		any(map[string]any{comparison(): g.scalar()}),
		any(map[string]any{comparison(): g.scalar(), comparison(): g.scalar()}),
		any(map[string]any{"$in": g.several(g.scalar)}),
		any(map[string]any{"$nin": g.several(g.scalar)}),
		any(map[string]any{"$ieq": pick(g, "A", "Ab", "TRUE")}),
		any(map[string]any{"$prefix": pick(g, "", "1", "a", "a\x00", "-", "e:a")}),
		any(map[string]any{"$glob": pick(g, "1*", "a?", "*b", "[ab]", "1.0")}),
		any(map[string]any{"$exists": g.IntN(2) == 0}),
	)
}
