package acl

import (
	"slices"
	"strings"
)

// commandSet is the commands of a Selector. The zero set has none.
type commandSet struct {
	fromAll bool     // the rules start from +@all, not -@all
	rules   []string // those since, without any that a later one repeats or reverses

	flipped   []bool           // by number: the commands that differ from that start, or nil for none
	firstArgs map[int][]string // what a denied command is allowed with after all, as in +select|0
}

func (s *commandSet) has(number int) bool {
	return s.fromAll != (s.flipped != nil && s.flipped[number])
}

func (s *commandSet) hasAll() bool { return s.fromAll && !slices.Contains(s.flipped, true) }

func (s *commandSet) allows(number int, args [][]byte) bool {
	return s.has(number) || len(args) > 0 && slices.ContainsFunc(s.firstArgs[number], func(first string) bool {
		return strings.EqualFold(first, string(args[0]))
	})
}

func (s *commandSet) String() string {
	start := "-@all"
	if s.fromAll {
		start = "+@all"
	}
	return strings.Join(append([]string{start}, s.rules...), " ")
}

// add takes a rule in lower case that starts with + or -. It has no effect before compile.
func (s *commandSet) add(catalog *Catalog, rule string) error {
	name := rule[1:]
	if name == "@all" {
		*s = commandSet{fromAll: rule[0] == '+'}
		return nil
	}
	if catalog.named(name) == nil && !isAbsent(name) {
		if err := checkFirstArg(catalog, rule); err != nil {
			return err
		}
	}
	s.rules = append(slices.DeleteFunc(s.rules, func(earlier string) bool {
		rest, related := strings.CutPrefix(earlier[1:], name)
		return related && (rest == "" || rest[0] == '|')
	}), rule)
	return nil
}

func checkFirstArg(catalog *Catalog, rule string) error {
	bar := strings.LastIndexByte(rule, '|')
	if bar < 0 || rule[0] == '-' {
		return errUnknownName
	}
	name, arg := rule[1:bar], rule[bar+1:]
	switch _, known := catalog.numbers[name]; {
	case !known && (!isAbsent(name) || name[0] == '@'):
		return errUnknownName
	case strings.Contains(name, "|"):
		return errFirstArg
	case arg == "" || hasSpace(arg):
		return errSyntax
	case catalog.subcommands[name] != nil:
		return errUnknownName
	}
	return nil
}

func (s *commandSet) compile(catalog *Catalog) {
	if len(s.rules) == 0 {
		return
	}
	s.flipped, s.firstArgs = make([]bool, len(catalog.commands)), map[int][]string{}
	for _, rule := range s.rules {
		numbers := catalog.named(rule[1:])
		for _, number := range numbers {
			s.flipped[number] = s.fromAll != (rule[0] == '+')
			delete(s.firstArgs, number)
		}
		if numbers != nil || isAbsent(rule[1:]) {
			continue
		}
		name, arg, _ := strings.Cut(rule[1:], "|")
		if number, known := catalog.numbers[name]; known {
			s.firstArgs[number] = append(s.firstArgs[number], arg)
		}
	}
}
