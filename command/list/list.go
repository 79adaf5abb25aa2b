// Package list is the commands on lists.
package list

import "gridis/command"

// Family declares the commands.
var Family = command.Family{Name: "list", Category: "list"}
