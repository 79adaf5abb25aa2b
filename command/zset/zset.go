// Package zset is the commands on sorted sets.
package zset

import "gridis/command"

// Family declares the commands.
var Family = command.Family{Name: "sorted-set", Category: "sortedset"}
