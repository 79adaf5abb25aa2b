// Package geo is the commands on places, which are kept in sorted sets.
package geo

import "gridis/command"

// Family declares the commands.
var Family = command.Family{Name: "geo", Category: "geo"}
