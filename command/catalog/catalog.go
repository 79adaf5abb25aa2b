// Package catalog gathers the command families into one table.
package catalog

import "gridis/command"

// Table returns every command that Gridis has.
func Table() *command.Table { return command.NewTable() }
