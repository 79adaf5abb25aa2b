package command

import (
	"cmp"
	"fmt"
	"iter"
	"maps"
	"slices"
	"strings"

	"gridis/resp"
	"gridis/tenant/acl"
)

// Table is every command, by name.
type Table struct {
	families []*Family
	modules  []Module
	commands map[string]*Spec
	short    shortNames
	internal map[string]*Spec // by Name
}

// InternalFamily is the Name of a Family of Internal commands.
const InternalFamily = "internal"

// NewTable derives all that it can from the families' declarations, including
// a container, with HELP, for each set of subcommands.
func NewTable(families ...Family) *Table {
	t := &Table{commands: map[string]*Spec{}, internal: map[string]*Spec{}}
	for _, family := range families {
		family.Commands = slices.Clone(family.Commands)
		if family.Name != InternalFamily {
			t.families = append(t.families, &family)
		}
		if family.Module != (Module{}) {
			t.modules = append(t.modules, family.Module)
		}
		for i := range family.Commands {
			t.add(&family.Commands[i], &family)
		}
	}
	return t
}

func (t *Table) add(s *Spec, family *Family) {
	words := strings.Fields(strings.ToLower(s.Name))
	s.family, s.id, s.nameWords = family, strings.Join(words, "|"), len(words)
	s.Event, s.Category = cmp.Or(s.Event, s.id), cmp.Or(s.Category, family.Category)
	s.Flags |= s.derivedFlags()
	s.arguments = parseSyntax(s.Syntax)
	least, variable := Argument{Parts: s.arguments}.words()
	s.arity = len(words) + least
	if variable {
		s.arity = -s.arity
	}
	s.soleKey, s.access = s.findSoleKey(), s.derivedAccess()
	if s.Is(Internal) {
		t.internal[s.Name] = s
		return
	}
	siblings := t.commands
	if len(words) == 2 {
		siblings = t.container(words[0], family).subcommands
	}
	if name := words[len(words)-1]; siblings[name] == nil {
		siblings[name] = s
		if len(words) == 1 {
			t.short.add(s)
		}
	} else {
		panic("command: " + s.Name + " is declared twice, or after its subcommands")
	}
}

func (t *Table) container(name string, family *Family) *Spec {
	title := strings.ToUpper(name)
	if t.commands[name] == nil {
		t.add(&Spec{Name: title, Syntax: "subcommand", Summary: "Groups the " + title + " subcommands."}, family)
	}
	s := t.commands[name]
	if s.subcommands == nil {
		s.subcommands, s.arity = map[string]*Spec{}, -s.arity
		t.add(&Spec{Name: title + " HELP", Summary: "Lists these subcommands.", Flags: Loading, Category: s.Category, Run: s.help}, family)
	}
	return s
}

func (s *Spec) help(c *Call) error {
	c.Reply.Array(1 + 2*len(s.subcommands))
	c.Reply.Status(s.Name + " <subcommand> [<arg> [value] [opt] ...]. Subcommands are:")
	for _, sub := range s.Subcommands() {
		c.Reply.Status(strings.TrimPrefix(sub.Usage(), s.Name+" "))
		c.Reply.Status("    " + sub.Summary)
	}
	return nil
}

// Families lists the families in the order given.
func (t *Table) Families() []*Family { return t.families }

// Commands lists the commands and containers by name.
func (t *Table) Commands() []*Spec { return sortedSpecs(t.commands) }

// All yields every command and container by name, each container before its subcommands.
func (t *Table) All() iter.Seq[*Spec] {
	return func(yield func(*Spec) bool) {
		for _, s := range t.Commands() {
			for _, s := range append([]*Spec{s}, s.Subcommands()...) {
				if !yield(s) {
					return
				}
			}
		}
	}
}

// Subcommands lists a container's commands by name.
func (s *Spec) Subcommands() []*Spec { return sortedSpecs(s.subcommands) }

func sortedSpecs(specs map[string]*Spec) []*Spec {
	return slices.SortedFunc(maps.Values(specs), func(a, b *Spec) int { return cmp.Compare(a.id, b.id) })
}

// Lookup finds a command by its ID in any letter case, or returns nil.
func (t *Table) Lookup(id string) *Spec {
	name, sub, isSub := strings.Cut(id, "|")
	s := find(t.commands, []byte(name))
	if s != nil && isSub {
		return find(s.subcommands, []byte(sub))
	}
	return s
}

// Resolve looks up a request, and checks its arity. After an error, Spec is nil if the command is unknown.
func (t *Table) Resolve(words [][]byte) (Request, error) {
	s := t.command(words[0])
	if s == nil {
		s = t.internal[string(words[0])]
	}
	if s == nil {
		return Request{Words: words}, ErrUnknown(words)
	}
	if s.subcommands != nil && len(words) > 1 {
		container := s
		if s = find(s.subcommands, words[1]); s == nil {
			return Request{Words: words}, resp.Error(fmt.Sprintf("ERR unknown subcommand '%.128s'. Try %s HELP.", words[1], container.Name))
		}
	}
	if len(words) != s.arity && (s.arity > 0 || len(words) < -s.arity) {
		return Request{s, words}, s.errArity()
	}
	return Request{s, words}, nil
}

func find(specs map[string]*Spec, name []byte) *Spec {
	var lower [32]byte
	if len(name) > len(lower) {
		return nil
	}
	for i, b := range name {
		lower[i] = toLower(b)
	}
	return specs[string(lower[:len(name)])]
}

// Catalog is the commands as ACLs see them.
func (t *Table) Catalog() *acl.Catalog {
	var commands []acl.Command
	for s := range t.All() {
		commands = append(commands, acl.Command{ID: s.id, Categories: s.Categories()})
	}
	return acl.NewCatalog(commands)
}
