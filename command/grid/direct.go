package grid

import (
	"fmt"
	"math"
	"net"
	"slices"
	"strconv"
	"strings"

	"gridis/command"
	"gridis/instance"
	"gridis/resp"
	"gridis/store"
)

// This file describes the cluster as Redis Cluster does: each member is a master, with the slots that it leads.

func direct(handler func(*command.Call) error) func(*command.Call) error {
	return func(c *command.Call) error {
		if !c.Caller.Direct {
			return resp.Error("ERR This instance has cluster support disabled")
		}
		return handler(c)
	}
}

func accept(c *command.Call) error {
	c.Reply.OK()
	return nil
}

type node struct {
	instance.MemberStatus
	host   string
	port   int
	ranges [][2]int
}

// topology lists the members that have a port for cluster clients, each with its slots. Slots whose
// leader is unknown, or has no such port, are listed under this member, which forwards their requests.
func topology(c *command.Call) (all []*node) {
	cluster := c.Instance.Cluster
	for _, m := range cluster.Status().Members {
		if host, port, err := net.SplitHostPort(m.ClientAddress); err == nil {
			number, _ := strconv.Atoi(port) // the member has formatted this address itself
			all = append(all, &node{MemberStatus: m, host: host, port: number})
		}
	}
	for shard := range store.ShardCount {
		leader := cluster.Leader(c.Tenant, shard)
		at := slices.IndexFunc(all, func(n *node) bool { return n.ID == leader })
		if at < 0 {
			at = slices.IndexFunc(all, func(n *node) bool { return n.Self })
		}
		if at >= 0 {
			all[at].add(shard*slotsPerShard, (shard+1)*slotsPerShard-1)
		}
	}
	// A client that asks every master would wait for one that is gone.
	return slices.DeleteFunc(all, func(n *node) bool { return len(n.ranges) == 0 && !n.Self && n.State != "alive" })
}

func (n *node) add(first, last int) {
	if end := len(n.ranges) - 1; end >= 0 && n.ranges[end][1] == first-1 {
		n.ranges[end][1] = last
	} else {
		n.ranges = append(n.ranges, [2]int{first, last})
	}
}

func slots(c *command.Call) error {
	type owned struct {
		*node
		slots [2]int
	}
	var all []owned
	for _, n := range topology(c) {
		for _, r := range n.ranges {
			all = append(all, owned{n, r})
		}
	}
	slices.SortFunc(all, func(a, b owned) int { return a.slots[0] - b.slots[0] })
	w := c.Reply
	w.Array(len(all))
	for _, o := range all {
		w.Array(3)
		w.Int(o.slots[0])
		w.Int(o.slots[1])
		w.Array(4)
		w.String(o.host)
		w.Int(o.port)
		w.String(o.Name)
		w.Map(0)
	}
	return nil
}

func shards(c *command.Call) error {
	w, all := c.Reply, topology(c)
	w.Array(len(all))
	for _, n := range all {
		w.Map(2)
		w.Field("slots").Array(2 * len(n.ranges))
		for _, r := range n.ranges {
			w.Int(r[0])
			w.Int(r[1])
		}
		w.Field("nodes").Array(1)
		w.Map(7)
		w.Field("id").String(n.Name)
		w.Field("port").Int(n.port)
		w.Field("ip").String(n.host)
		w.Field("endpoint").String(n.host)
		w.Field("role").String("master")
		w.Field("replication-offset").Int(0)
		w.Field("health").String("online")
	}
	return nil
}

func nodes(c *command.Call) error {
	var text strings.Builder
	for _, n := range topology(c) {
		flags := "master"
		if n.Self {
			flags = "myself,master"
		}
		_, bus, _ := net.SplitHostPort(n.PeerAddress)
		fmt.Fprintf(&text, "%s %s:%d@%s %s - 0 0 %d connected", n.Name, n.host, n.port, bus, flags, n.ID)
		for _, r := range n.ranges {
			fmt.Fprintf(&text, " %d-%d", r[0], r[1])
		}
		text.WriteString("\n")
	}
	c.Reply.Verbatim("txt", text.String())
	return nil
}

func clusterInfo(c *command.Call) error {
	cluster, all := c.Instance.Cluster, topology(c)
	state, served := "ok", 0
	for shard := range store.ShardCount {
		if cluster.Leader(c.Tenant, shard) == 0 {
			state = "fail"
		} else {
			served += slotsPerShard
		}
	}
	known := len(all)
	size := len(slices.DeleteFunc(all, func(n *node) bool { return len(n.ranges) == 0 }))
	c.Reply.Verbatim("txt", fmt.Sprintf("cluster_state:%s\r\ncluster_slots_assigned:%d\r\ncluster_slots_ok:%d\r\ncluster_slots_pfail:0\r\n"+
		"cluster_slots_fail:%d\r\ncluster_known_nodes:%d\r\ncluster_size:%d\r\n", state, store.SlotCount, served, store.SlotCount-served, known, size))
	return nil
}

func myID(c *command.Call) error {
	members := c.Instance.Cluster.Status().Members
	at := slices.IndexFunc(members, func(m instance.MemberStatus) bool { return m.Self })
	if at < 0 {
		return resp.Error("ERR this member has been removed")
	}
	c.Reply.String(members[at].Name)
	return nil
}

func keySlot(c *command.Call) error {
	c.Reply.Int(store.Slot(c.Args[0]))
	return nil
}

func countKeys(c *command.Call) error {
	slot, err := command.IntIn(c.Args[0], 0, store.SlotCount-1, resp.Error("ERR Invalid slot"))
	if err != nil {
		return err
	}
	keys, err := visitSlot(c, int(slot), math.MaxInt, func([]byte) {})
	c.Reply.Int(keys)
	return err
}

func listKeys(c *command.Call) error {
	o := command.ReadOptions(c.Args)
	slot, most := o.Int(), o.Int()
	switch {
	case o.Err() != nil:
		return o.Err()
	case slot < 0 || slot >= store.SlotCount || most < 0:
		return resp.Error("ERR Invalid slot or number of keys")
	}
	start := c.Reply.Mark()
	keys, err := visitSlot(c, int(slot), int(most), c.Reply.Bulk)
	if err == nil {
		c.Reply.Insert(start, (*resp.Writer).Array, keys)
	}
	return err
}

// visitSlot goes through the slot's shard, a little at a time, if this member leads it.
func visitSlot(c *command.Call, slot, most int, visit func(key []byte)) (keys int, err error) {
	const step = 1024
	shard := store.ShardOfSlot(slot)
	take := func(e *store.Entry) {
		if keys < most && store.Slot(e.Key()) == slot {
			keys++
			visit(e.Key())
		}
	}
	for cursor := store.CursorAt(shard.First(), 0); cursor.Shard() == shard && c.Serves().Covers(shard) && keys < most && err == nil; {
		err = c.Locked(shard, func() error {
			cursor = c.Tx.Scan(cursor, step, take)
			return nil
		})
	}
	return keys, err
}
