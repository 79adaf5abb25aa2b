// Package timer is the commands on timers.
package timer

import "gridis/command"

// Family declares the commands.
var Family = command.Family{Name: "timer", Category: "timer"}
