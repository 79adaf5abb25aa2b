package acl

import (
	"slices"
	"strings"
)

// absentNames are the commands and categories of Redis 8.8 and Valkey 9.1 that Gridis lacks. A rule may name
// them, so that those servers' users load. It is kept and covers nothing. Any other name is refused, as a typing mistake.
var absentNames = strings.Fields(`
	client|capa client|import-source memory|malloc-stats module|load module|loadex module|unload script|show
	cluster|addslots cluster|addslotsrange cluster|bumpepoch cluster|cancelslotmigrations cluster|count-failure-reports
	cluster|delslots cluster|delslotsrange cluster|failover cluster|flushslot cluster|flushslots cluster|forget
	cluster|getslotmigrations cluster|links cluster|meet cluster|migrateslots cluster|migration
	cluster|myshardid cluster|replicas cluster|replicate cluster|reset cluster|saveconfig cluster|set-config-epoch
	cluster|setslot cluster|slaves cluster|slot-stats cluster|syncslots clusterscan trimslots restore-asking
	commandlog commandlog|get commandlog|help commandlog|len commandlog|reset
	pfdebug pfselftest
	@bloom @cms @cuckoo @tdigest @timeseries @topk`)

// modulePrefixes start the commands of the modules that come with those servers.
var modulePrefixes = strings.Fields("bf. cf. cms. ft. tdigest. topk. ts.")

func isAbsent(name string) bool {
	return slices.Contains(absentNames, name) || slices.ContainsFunc(modulePrefixes, func(prefix string) bool {
		return strings.HasPrefix(name, prefix) && !hasSpace(name)
	})
}
