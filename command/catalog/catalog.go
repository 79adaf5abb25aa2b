// Package catalog gathers the command families into one table.
package catalog

import (
	"gridis/command"
	"gridis/command/acl"
	"gridis/command/array"
	"gridis/command/bitmap"
	"gridis/command/connection"
	"gridis/command/dump"
	"gridis/command/event"
	"gridis/command/geo"
	"gridis/command/grid"
	"gridis/command/hash"
	"gridis/command/hyperloglog"
	"gridis/command/json"
	"gridis/command/key"
	"gridis/command/keyset"
	"gridis/command/list"
	"gridis/command/multi"
	"gridis/command/processor"
	"gridis/command/pubsub"
	"gridis/command/replication"
	"gridis/command/script"
	"gridis/command/search"
	"gridis/command/sentinel"
	"gridis/command/server"
	"gridis/command/set"
	"gridis/command/sort"
	"gridis/command/stream"
	"gridis/command/strings"
	"gridis/command/tenant"
	"gridis/command/timer"
	"gridis/command/vectorset"
	"gridis/command/zset"
)

// Families lists every family, in the order of the reference.
func Families() []command.Family {
	return []command.Family{
		keyset.Family, processor.Family, timer.Family, event.Family, tenant.Family, grid.Family, sentinel.Family,
		key.Family, sort.Family, strings.Family, bitmap.Family, hyperloglog.Family,
		hash.Family, list.Family, set.Family, zset.Family, geo.Family, stream.Family, array.Family, json.Family, vectorset.Family, search.Family,
		multi.Family, pubsub.Family, script.Family, dump.Family, replication.Family, connection.Family, acl.Family, server.Family,
	}
}

// Table returns every command that Gridis has.
func Table() *command.Table { return command.NewTable(append(Families(), replication.Internal)...) }
