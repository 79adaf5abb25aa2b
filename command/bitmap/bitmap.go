// Package bitmap is the commands on the bits of strings.
package bitmap

import "gridis/command"

// Family declares the commands.
var Family = command.Family{Name: "bitmap", Category: "bitmap"}
