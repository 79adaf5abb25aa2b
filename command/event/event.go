// Package event is the command that reads journals of events.
package event

import "gridis/command"

// Family declares the commands.
var Family = command.Family{Name: "event", Category: "pubsub"}
