// Package keyset is the commands that define and query keysets.
package keyset

import "gridis/command"

// Family declares the commands.
var Family = command.Family{Name: "keyset", Category: "keyset"}
