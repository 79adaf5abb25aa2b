// Package acl is one tenant's users, and what each may do, in the language of Redis's ACL.
//
// A user's Rights are never changed: a change makes new ones. So a check takes
// no lock, and a rule that is refused leaves nothing half done.
package acl

import (
	"maps"
	"slices"
	"strings"
)

// Command is what rules know of a command.
type Command struct {
	ID         string // "get", "client|list"
	Categories []string
}

// Catalog is the commands that rules may name. It numbers them, so that a set of them is a short slice.
type Catalog struct {
	commands    []Command
	numbers     map[string]int
	categories  map[string][]int
	subcommands map[string][]int
}

// NewCatalog indexes commands, among which each container comes with its subcommands.
func NewCatalog(commands []Command) *Catalog {
	c := &Catalog{commands, map[string]int{}, map[string][]int{}, map[string][]int{}}
	for number, command := range commands {
		c.numbers[command.ID] = number
		for _, category := range command.Categories {
			c.categories[category] = append(c.categories[category], number)
		}
		if container, _, isSub := strings.Cut(command.ID, "|"); isSub {
			c.subcommands[container] = append(c.subcommands[container], number)
		}
	}
	return c
}

// Categories lists the categories by name.
func (c *Catalog) Categories() []string { return slices.Sorted(maps.Keys(c.categories)) }

// Members lists a category's commands, or is empty if there is no such category.
func (c *Catalog) Members(category string) (ids []string) {
	for _, number := range c.categories[strings.ToLower(category)] {
		ids = append(ids, c.commands[number].ID)
	}
	return ids
}

// named returns the commands that a rule covers: a category's, or a command with its subcommands.
func (c *Catalog) named(name string) []int {
	if category, isCategory := strings.CutPrefix(name, "@"); isCategory {
		return c.categories[category]
	}
	if number, known := c.numbers[name]; known {
		return append([]int{number}, c.subcommands[name]...)
	}
	return nil
}
