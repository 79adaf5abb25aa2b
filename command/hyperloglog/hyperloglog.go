// Package hyperloglog is the commands that estimate how many distinct items there are.
package hyperloglog

import "gridis/command"

// Family declares the commands.
var Family = command.Family{Name: "hyperloglog", Category: "hyperloglog"}
