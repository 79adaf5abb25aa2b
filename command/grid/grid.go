// Package grid is the commands about the cluster.
package grid

import (
	"fmt"
	"strconv"

	"gridis/command"
	"gridis/instance"
	"gridis/store"
)

const (
	operates = command.Admin | command.NoScript | command.Loading | command.Operator
	asks     = command.Loading | command.Random
)

// Family declares the commands.
var Family = command.Family{Name: "cluster", Commands: []command.Spec{
	{Name: "GRID.MEMBERS", Run: inCluster(members), Flags: operates | command.Random,
		Summary: "Describes the members of the cluster."},
	{Name: "GRID.PARTITIONS", Run: inCluster(partitions), Flags: operates | command.Random,
		Summary: "Describes the partitions: their leaders, replicas and progress."},
	{Name: "GRID.REMOVE", Syntax: "member", Run: inCluster(remove), Flags: operates | command.Defines | command.NoMulti,
		Summary: "Has a member's replicas moved to the others, after which it stops. It is named by its id or address."},

	{Name: "CLUSTER INFO", Run: direct(clusterInfo), Flags: asks,
		Summary: "Sums up the cluster. Like the rest of CLUSTER, it works only on cluster-client-port."},
	{Name: "CLUSTER SLOTS", Run: direct(slots), Flags: asks,
		Summary: "Lists each range of the tenant's slots with its leader."},
	{Name: "CLUSTER SHARDS", Run: direct(shards), Flags: asks,
		Summary: "Lists each member with the tenant's slots that it leads."},
	{Name: "CLUSTER NODES", Run: direct(nodes), Flags: asks,
		Summary: "The same, as a line for each member."},
	{Name: "CLUSTER MYID", Run: direct(myID), Flags: asks,
		Summary: "Names this member, as the others of these do."},
	{Name: "CLUSTER KEYSLOT", Syntax: "key", Run: direct(keySlot), Flags: command.Loading,
		Summary: "Tells a key's slot."},
	{Name: "CLUSTER COUNTKEYSINSLOT", Syntax: "slot", Run: direct(countKeys), Flags: command.PerNode, Scope: command.ScopeShards,
		Summary: "Counts the keys of a slot that this member leads."},
	{Name: "CLUSTER GETKEYSINSLOT", Syntax: "slot count", Run: direct(listKeys), Flags: command.PerNode | command.Random, Scope: command.ScopeShards,
		Summary: "Lists some keys of a slot that this member leads."},
	{Name: "READONLY", Run: direct(accept), Flags: command.Loading | command.Fast, Category: "connection",
		Summary: "Changes nothing on cluster-client-port, where only leaders serve, and is refused elsewhere."},
	{Name: "READWRITE", Run: direct(accept), Flags: command.Loading | command.Fast, Category: "connection",
		Summary: "The same as READONLY."},
	{Name: "ASKING", Run: direct(accept), Flags: command.Fast, Category: "connection",
		Summary: "The same as READONLY: keys never migrate, so there is no ASK."},
}}

func inCluster(handler func(*command.Call) error) func(*command.Call) error {
	return func(c *command.Call) error {
		if c.Instance.Cluster.Status().Standalone {
			return instance.ErrStandalone
		}
		return handler(c)
	}
}

func members(c *command.Call) error {
	w, all := c.Reply, c.Instance.Cluster.Status().Members
	w.Array(len(all))
	for _, m := range all {
		w.Map(8)
		w.Field("id").Int64(int64(m.ID))
		w.Field("address").String(m.Address)
		w.Field("state").String(m.State)
		w.Field("self").Flag(m.Self)
		w.Field("replicas").Int(m.Replicas)
		w.Field("leads").Int(m.Leads)
		w.Field("zone").String(m.Zone)
		w.Field("version").String(m.Version)
	}
	return nil
}

const slotsPerShard = store.SlotCount / store.ShardCount

func partitions(c *command.Call) error {
	w, all := c.Reply, c.Instance.Cluster.Status().Partitions
	w.Array(len(all))
	for i, p := range all {
		w.Map(9)
		w.Field("partition").Int(i)
		w.Field("slots").String(fmt.Sprintf("%d-%d", i*slotsPerShard, (i+1)*slotsPerShard-1))
		w.Field("leader")
		if p.Leader == 0 {
			w.Null()
		} else {
			w.Int64(int64(p.Leader))
		}
		w.Field("term").Int64(int64(p.Term))
		w.Field("replicas").Array(len(p.Replicas))
		for _, member := range p.Replicas {
			w.Int64(int64(member))
		}
		w.Field("moving").Int(p.Moving)
		w.Field("keys").Int64(p.Keys)
		w.Field("commit").Int64(int64(p.Commit))
		w.Field("applied").Int64(int64(p.Applied))
	}
	return nil
}

func remove(c *command.Call) error {
	for _, m := range c.Instance.Cluster.Status().Members {
		if name := string(c.Args[0]); name == m.Address || name == strconv.FormatUint(m.ID, 10) {
			c.Reply.OK()
			return c.Instance.Cluster.Remove(m.ID)
		}
	}
	return fmt.Errorf("no member has the id or address '%.128s': GRID.MEMBERS lists them", c.Args[0])
}
