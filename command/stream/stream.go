// Package stream is the commands on streams.
package stream

import "gridis/command"

// Family declares the commands.
var Family = command.Family{Name: "stream", Category: "stream"}
