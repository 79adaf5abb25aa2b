package cluster

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"gridis/cluster/topology"
)

// This file has servers that were started alike found one cluster together.
//
// Each probes all the seeds. Once all answer, none has a cluster, and enough of them expect one, the server with the
// least name proposes. It reserves itself, and then the others. If all agree, it writes a charter, and is a member.
// The others find the charter that names them when they next probe it, or each other.
//
// There cannot be two. A proposer must be among the seeds, and cannot be reserved from before it reserves the others until it has its
// cluster, so of two proposers at least one is refused by the other. That needs no clock, and nothing on disk: a restart ends the attempt.
// If a name's addresses differ from one server to the next, so that two proposers miss each other, a server that both find refuses one.
//
// The founders are all voters from the first entry on. So a proposer that loses its disk before anyone has the charter has
// served nothing, and the rest begin again. Any later loss is that of one replica.

// A charter is a new cluster's first state, from which each founder writes the same snapshots.
type charter struct {
	Cluster     string
	Topology    *topology.Topology
	Definitions []byte
}

// memberNamed returns 0 unless there is a charter, and it has a founder of that name.
func (c *charter) memberNamed(name string) uint64 {
	if c == nil {
		return 0
	}
	for _, m := range c.Topology.Members {
		if m.Name == name {
			return m.ID
		}
	}
	return 0
}

// founders lists the servers that would found a cluster, in the order of their addresses, or says why they cannot yet.
func (n *Node) founders(answers []seedAnswer) ([]seedAnswer, *obstacle) {
	expect, byName := n.options.Expect, map[string]seedAnswer{}
	var silent []error
	for _, a := range answers {
		switch {
		case a.err != nil:
			silent = append(silent, fmt.Errorf("%s: %w", a.address, a.err))
		case a.Cluster != "":
			return nil, &obstacle{reason: "a seed has just founded the cluster"}
		case a.Expect == expect:
			byName[a.Name] = a
		case a.Expect != 0:
			return nil, &obstacle{"a seed has another cluster-expect", fmt.Errorf("%s expects %d", a.address, a.Expect)}
		}
	}
	found := slices.SortedFunc(maps.Values(byName), func(a, b seedAnswer) int { return cmp.Compare(a.Addresses.Peer, b.Addresses.Peer) })
	_, listed := byName[n.identity.Name]
	switch {
	case len(found) < expect:
		return nil, &obstacle{fmt.Sprintf("the seeds have %d of the %d servers that are to found it", len(found), expect), errors.Join(silent...)}
	case silent != nil:
		return nil, &obstacle{"a seed does not answer, and may have a cluster already", errors.Join(silent...)}
	case !listed:
		return nil, &obstacle{reason: "this server is not among its own seeds, so it cannot be a founder"}
	case len(slices.CompactFunc(slices.Clone(found), func(a, b seedAnswer) bool { return a.Addresses.Peer == b.Addresses.Peer })) < len(found):
		return nil, &obstacle{reason: "two seeds announce the same address: see cluster-announce-ip"}
	}
	return found, nil
}

// tryToFound proposes a cluster, if the seeds' answers allow it and it is this server's turn.
func (n *Node) tryToFound(answers []seedAnswer) (*obstacle, error) {
	found, why := n.founders(answers)
	if why != nil {
		return why, nil
	}
	if caller := n.lobby.recentCaller(); caller != "" {
		return &obstacle{"a cluster that no seed is in has a member at this address", fmt.Errorf("%s is calling", caller)}, nil
	}
	self := n.identity.Name
	if slices.ContainsFunc(found, func(a seedAnswer) bool { return a.Name < self }) || !n.lobby.reserve(self) {
		return &obstacle{reason: "another server is to propose it"}, nil
	}
	defer n.lobby.hold(false)
	definitions, err := n.firstDefinitions()
	if err != nil {
		return nil, err
	}
	began := time.Now()
	if found, why = n.founders(n.survey(n.options.Seeds, true)); why != nil {
		return why, nil
	}
	if slices.ContainsFunc(found, func(a seedAnswer) bool { return !a.Reserved && a.Name != self }) || time.Since(began) > reservationLife/2 {
		return &obstacle{reason: "a seed may be founding or joining another cluster"}, nil
	}
	c := &charter{Cluster: newName(), Topology: &topology.Topology{Version: 1}, Definitions: definitions}
	for _, a := range found {
		founder, _ := c.Topology.Admit(a.Name, a.Addresses, a.Traits)
		addEvent(c.Topology, "joined", founder)
	}
	c.Topology.Balance()
	return nil, n.adopt(c)
}

// firstDefinitions is those that this server's settings give a new cluster.
func (n *Node) firstDefinitions() ([]byte, error) {
	e, err := n.options.ScratchEngine()
	if err != nil {
		return nil, err
	}
	n.defineOperator(e.Tenants)
	definitions := sharedDefinitions(e.Tenants.Stores().All())
	return definitions, e.Close()
}

// adopt makes this server the member that a charter says it is.
func (n *Node) adopt(c *charter) error {
	id := n.identity
	id.Cluster, id.Member, id.Founder, id.Charter, id.Contacts = c.Cluster, c.memberNamed(id.Name), true, c, map[uint64]string{}
	for _, m := range c.Topology.Members {
		id.Contacts[m.ID] = m.Peer
	}
	err := writeReplicas(n.files, id.Member, c.Topology, c.Definitions, func(_ int, write func([]byte) error) error { return write(nil) })
	if err != nil {
		return err
	}
	n.options.Logger.Info("founding a cluster", "members", len(c.Topology.Members), "member", id.Member)
	return n.assume(id)
}
