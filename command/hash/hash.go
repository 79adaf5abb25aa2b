// Package hash is the commands on hashes.
package hash

import "gridis/command"

// Family declares the commands.
var Family = command.Family{Name: "hash", Category: "hash"}
