// Package set is the commands on sets.
package set

import "gridis/command"

// Family declares the commands.
var Family = command.Family{Name: "set", Category: "set"}
