// Package processor is the commands that deploy and invoke entry processors.
package processor

import "gridis/command"

// Family declares the commands.
var Family = command.Family{Name: "processor", Category: "scripting"}
