package command

import (
	"fmt"
	"regexp"
	"strings"
)

// Argument is one part of a command's syntax: a literal Token, a Value, a Token
// that introduces a Value, or a group of Parts.
type Argument struct {
	Token, Value string
	Parts        []Argument
	OneOf        bool // the Parts are alternatives, not a sequence
	Optional     bool
	Multiple     bool
}

var syntaxWord = regexp.MustCompile(`\.\.\.|[\[\]()|]|[^\s\[\]()|.]+`)

type syntaxParser struct{ words []string }

// parseSyntax panics on a mistake, since a Spec is part of the program.
func parseSyntax(syntax string) []Argument {
	p := syntaxParser{syntaxWord.FindAllString(syntax, -1)}
	arguments := p.sequence()
	if len(p.words) > 0 {
		panic(fmt.Sprintf("command: stray %q in the syntax %q", p.words[0], syntax))
	}
	return arguments
}

func (p *syntaxParser) accept(word string) bool {
	if len(p.words) == 0 || p.words[0] != word {
		return false
	}
	p.words = p.words[1:]
	return true
}

func (p *syntaxParser) sequence() (parts []Argument) {
	for len(p.words) > 0 && !strings.Contains("|])", p.words[0]) {
		part := p.item()
		part.Multiple = p.accept("...") || part.Multiple
		if last := len(parts) - 1; last >= 0 && parts[last].introduces(part) {
			parts[last].Value = part.Value
		} else {
			parts = append(parts, part)
		}
	}
	return parts
}

func (p *syntaxParser) item() Argument {
	if p.accept("(") {
		return p.group(")")
	}
	if p.accept("[") {
		group := p.group("]")
		group.Optional = true
		return group
	}
	word := p.words[0]
	p.words = p.words[1:]
	if word == strings.ToUpper(word) {
		return Argument{Token: word}
	}
	return Argument{Value: word}
}

func (p *syntaxParser) group(closer string) Argument {
	var choices []Argument
	for more := true; more; more = p.accept("|") {
		choices = append(choices, groupOf(p.sequence(), false))
	}
	if !p.accept(closer) {
		panic(fmt.Sprintf("command: a syntax lacks %q before %q", closer, p.words))
	}
	return groupOf(choices, true)
}

func groupOf(parts []Argument, oneOf bool) Argument {
	if len(parts) == 1 {
		return parts[0]
	}
	return Argument{Parts: parts, OneOf: oneOf}
}

func (a Argument) introduces(next Argument) bool {
	plain := !a.Optional && !a.Multiple && !next.Optional && !next.Multiple
	return plain && a.Token != "" && a.Value == "" && next.Token == "" && next.Value != ""
}

// words returns the fewest words that the argument takes, and whether it can take more.
func (a Argument) words() (least int, variable bool) {
	if a.Token != "" {
		least++
	}
	if a.Value != "" {
		least++
	}
	for i, part := range a.Parts {
		n, partVariable := part.words()
		variable = variable || partVariable
		if a.OneOf && i > 0 {
			least, variable = min(least, n), variable || n != least
		} else {
			least += n
		}
	}
	if a.Optional {
		least = 0
	}
	return least, variable || a.Optional || a.Multiple
}
