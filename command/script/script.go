// Package script is the commands that run scripts and functions.
package script

import "gridis/command"

// Family declares the commands.
var Family = command.Family{Name: "scripting", Category: "scripting"}
