package commandtest

import (
	"maps"
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"gridis/command"
)

// Vocabulary says how to make up commands, whose grammar comes from the command table:
//
//	@commands string             use that family's commands that read or write data
//	@skip LCS MSET               but not these
//	@syntax SET key value NX     and this form too; a form given twice is twice as likely
//	value: a "" <1..9> x<field>  what a value of that name may be
//
// A word may hold <name> for another value, <low..high> for a number, or <step>
// for one that only grows. A value whose name starts with "num" counts the
// repeats of the next repeated part.
type Vocabulary struct {
	Forms []*command.Spec
	words map[string][]string
}

// ParseVocabulary adds to the words of base, which may be nil.
func ParseVocabulary(t testing.TB, table *command.Table, base *Vocabulary, text string) *Vocabulary {
	v := &Vocabulary{words: map[string][]string{}}
	if base != nil {
		maps.Copy(v.words, base.words)
	}
	for line := range strings.Lines(text) {
		head, rest, _ := strings.Cut(strings.TrimSpace(line), " ")
		switch head {
		case "", "#":
		case "@commands":
			for s := range table.All() {
				if s.Family().Name == rest && s.Is(command.Write|command.ReadOnly) {
					v.Forms = append(v.Forms, s)
				}
			}
		case "@skip":
			v.Forms = slices.DeleteFunc(v.Forms, func(s *command.Spec) bool {
				return slices.Contains(strings.Fields(strings.ToLower(rest)), s.ID())
			})
		case "@syntax":
			name, syntax, _ := strings.Cut(rest, " ")
			form := command.Family{Commands: []command.Spec{{Name: name, Syntax: syntax}}}
			v.Forms = append(v.Forms, command.NewTable(form).Lookup(name))
		default:
			v.words[strings.TrimSuffix(head, ":")] = Split(t, rest)
		}
	}
	return v
}

// Generator makes up commands.
type Generator struct {
	*rand.Rand
	t          testing.TB
	step       int
	vocabulary *Vocabulary
	words      []string
	counter    int // the index in words of a count that is still to be filled in, or 0
}

// NewGenerator returns one that always makes the same commands from the same seed.
func NewGenerator(t testing.TB, seed uint64) *Generator {
	return &Generator{Rand: rand.New(rand.NewPCG(seed, 0)), t: t}
}

// Command makes one that fits its grammar.
func (g *Generator) Command(v *Vocabulary) []string {
	form := v.Forms[g.IntN(len(v.Forms))]
	g.step++
	g.vocabulary, g.words, g.counter = v, strings.Fields(form.Name), 0
	for _, a := range form.Arguments() {
		g.argument(a)
	}
	return g.words
}

var nonsense = []string{"", "x", "0", "-1", "1.5", " 1", "+1", "nan", "inf", "(", "9223372036854775807", "-9223372036854775808", "9223372036854775808"}

// Spoil drops, adds or replaces one of a command's arguments.
func (g *Generator) Spoil(words []string) []string {
	at, word := 1+g.IntN(len(words)), nonsense[g.IntN(len(nonsense))]
	switch choice := g.IntN(4); {
	case at == len(words):
		return append(words, word)
	case choice == 0:
		return slices.Delete(words, at, at+1)
	case choice == 1:
		return append(words, words[at])
	}
	words[at] = word
	return words
}

func (g *Generator) argument(a command.Argument) {
	if a.Optional && g.IntN(2) == 0 {
		return
	}
	repeats := 1
	if a.Multiple {
		repeats = g.repeats(a)
		if g.counter != 0 {
			g.words[g.counter], g.counter = strconv.Itoa(repeats), 0
		}
	}
	for range repeats {
		if a.Token != "" {
			g.words = append(g.words, a.Token)
		}
		if strings.HasPrefix(a.Value, "num") {
			g.counter, g.words = len(g.words), append(g.words, "0")
		} else if a.Value != "" {
			g.words = append(g.words, g.value(a.Value))
		}
		parts := a.Parts
		if a.OneOf {
			parts = parts[g.IntN(len(parts)):][:1]
		}
		for _, part := range parts {
			g.argument(part)
		}
	}
}

// repeats is now and then enough to take a collection into its large forms.
func (g *Generator) repeats(a command.Argument) int {
	if len(a.Parts) > 0 {
		a = a.Parts[0]
	}
	switch luck := g.IntN(200); {
	case a.Token != "" || a.Value == "key" || luck > 4:
		return 1 + g.IntN(3)
	case luck > 0:
		return 1 + g.IntN(200)
	}
	return 3000
}

var reference = regexp.MustCompile(`<[\w.-]+>`)

func (g *Generator) value(name string) string {
	if low, high, isRange := strings.Cut(name, ".."); isRange {
		first, _ := strconv.Atoi(low)
		last, _ := strconv.Atoi(high)
		return strconv.Itoa(first + g.IntN(last-first+1))
	}
	if name == "step" {
		return strconv.Itoa(g.step)
	}
	choices := g.vocabulary.words[name]
	if len(choices) == 0 {
		g.t.Fatalf("the vocabulary has no words for %s, which %s takes", name, g.words[0])
	}
	return reference.ReplaceAllStringFunc(choices[g.IntN(len(choices))], func(inner string) string {
		return g.value(inner[1 : len(inner)-1])
	})
}
