package instance

// GridStatus is the cluster as one member sees it.
type GridStatus struct {
	// Standalone says that the server is in no cluster, and so has nothing else to tell.
	Standalone bool
	Cluster    string
	// Healthy says that every partition can be written.
	Healthy bool
	// Hung says that this member leads a group that has been stuck for so long that only a restart is likely to help.
	Hung   bool
	Moving int // replicas and leaderships that are not yet where they belong
	// KeptLogBytes is the log that this member has in memory for replicas that are behind.
	KeptLogBytes int64
	Members      []MemberStatus
	Partitions   []PartitionStatus
}

// MemberStatus describes a member.
type MemberStatus struct {
	ID                                  uint64
	Name                                string
	Address, PeerAddress, ClientAddress string
	TLSAddress                          string
	Zone, Version                       string
	State                               string
	Self                                bool
	Replicas, Leads                     int
}

// PartitionStatus describes a partition, as its leader last did.
type PartitionStatus struct {
	Leader, Term    uint64
	Replicas        []uint64 // members
	Moving          int
	Keys            int64
	Commit, Applied uint64
	Stuck           bool // it has a leader, but requests get no answer
}
