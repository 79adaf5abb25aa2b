// Package sort is SORT.
package sort

import "gridis/command"

// Family declares the commands.
var Family = command.Family{Name: "generic", Category: ""}
