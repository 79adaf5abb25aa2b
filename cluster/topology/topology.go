// Package topology says who the members are, and where each group belongs. It has no clock, sockets or goroutines.
package topology

import (
	"slices"

	"gridis/store"
)

// The groups: a partition for each shard, and then one for the definitions and this topology.
const (
	Partitions  = store.ShardCount
	Definitions = Partitions
	Groups      = Partitions + 1
)

// ReplicationFactor is how many replicas a group has, if there are that many members.
const ReplicationFactor = 3

// Health is whether the cluster considers a member alive.
type Health string

// The values.
const (
	Alive  Health = "alive"
	Failed Health = "failed" // it keeps its replicas, in case it comes back
	Lost   Health = "lost"   // it has been failed for longer than the grace time
)

// Addresses is where a member is reached.
type Addresses struct {
	Main, Peer string
	Client     string `json:",omitempty"` // for clients of Redis Cluster
	TLS        string `json:",omitempty"`
}

// Traits is what else a member says of itself. It may differ from one start to the next.
type Traits struct {
	// Zone names the members that may fail together. One with none is taken to fail alone.
	Zone    string `json:",omitempty"`
	Version string `json:",omitempty"` // of Gridis
}

// Member is one server and its data directory. Its ID is never used again.
type Member struct {
	ID   uint64
	Name string // the random name in its data directory's identity file
	Addresses
	Traits
	Health  Health
	Leaving bool `json:",omitempty"`
}

// State is the member's health, or "leaving", as the cluster's status shows it.
func (m Member) State() string {
	if m.Leaving {
		return "leaving"
	}
	return string(m.Health)
}

// Placement is the members that should hold a group's replicas, and the one that should lead it.
type Placement struct {
	Replicas []uint64
	Leader   uint64
}

// Event is a member's joining, leaving or failing.
type Event struct {
	ID, Time int64
	Type     string
	Member   uint64
	Address  string
}

// Topology is the cluster's members, and the placement of each group. It is never changed once it
// is shared: change a Clone.
type Topology struct {
	Version uint64
	LastID  uint64
	Members []Member // by ID
	Groups  [Groups]Placement
	Events  []Event // the latest
}

// Clone returns a deep copy.
func (t *Topology) Clone() *Topology {
	clone := *t
	clone.Members, clone.Events = slices.Clone(t.Members), slices.Clone(t.Events)
	for i, g := range t.Groups {
		clone.Groups[i].Replicas = slices.Clone(g.Replicas)
	}
	return &clone
}

// Member returns nil if there is none with the ID.
func (t *Topology) Member(id uint64) *Member {
	if at := slices.IndexFunc(t.Members, func(m Member) bool { return m.ID == id }); at >= 0 {
		return &t.Members[at]
	}
	return nil
}

// Removed reports whether there was once a member with the ID.
func (t *Topology) Removed(id uint64) bool { return 0 < id && id <= t.LastID && t.Member(id) == nil }

// Admit returns the member with this name, after adding it if it is new.
func (t *Topology) Admit(name string, addresses Addresses, traits Traits) (m Member, isNew bool) {
	if at := slices.IndexFunc(t.Members, func(m Member) bool { return m.Name == name }); at >= 0 {
		return t.Members[at], false
	}
	t.LastID++
	m = Member{ID: t.LastID, Name: name, Addresses: addresses, Traits: traits, Health: Alive}
	t.Members = append(t.Members, m)
	return m, true
}

// Remove forgets a member.
func (t *Topology) Remove(id uint64) {
	t.Members = slices.DeleteFunc(t.Members, func(m Member) bool { return m.ID == id })
}

// IDs lists the members that pass a test.
func (t *Topology) IDs(passes func(Member) bool) (ids []uint64) {
	for _, m := range t.Members {
		if passes(m) {
			ids = append(ids, m.ID)
		}
	}
	return ids
}
