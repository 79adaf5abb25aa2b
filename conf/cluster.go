package conf

import "math"

// Cluster is the settings of a member of a cluster.
type Cluster struct {
	ClusterInit                        bool
	ClusterJoin                        string
	ClusterExpect                      int
	ClusterSecret, ClusterSecretFile   string
	PreviousSecret, PreviousSecretFile string
	Zone                               string
	ClusterRecover                     bool

	PeerPort, ClusterClientPort int
	AnnounceHost                string
	AnnouncePort                int
	AnnouncePeerPort            int
	AnnounceClientPort          int

	GraceMillis, RequestMillis int

	Placement      string
	NearCacheBytes int
	MasterNames    string
}

// Clustered reports whether the settings ask for a member of a cluster.
func (c *Cluster) Clustered() bool {
	return c.ClusterInit || c.ClusterJoin != "" || c.ClusterExpect != 0 || c.ClusterRecover
}

func (c *Cluster) settings() []Setting {
	return []Setting{
		{Name: "cluster-init", Scope: Startup, Default: "no", Switch: true, Value: yesNo{&c.ClusterInit},
			Help: "found a cluster, with the data in dir, unless dir belongs to one already"},
		{Name: "cluster-join", Scope: Startup, List: true, Value: text{&c.ClusterJoin},
			Help: "the main addresses of one or more members of the cluster to join; a name stands for all its addresses"},
		{Name: "cluster-expect", Scope: Startup, Default: "0", Value: integer{&c.ClusterExpect, 0, 1000},
			Help: "how many servers of cluster-join found a cluster together, if none has one; 0 only joins"},
		{Name: "cluster-zone", Scope: Startup, Value: text{&c.Zone},
			Help: "the zone or rack of this member; a partition's replicas go to different ones"},
		{Name: "cluster-secret", Scope: Startup, Secret: true, Unwritten: true, Value: text{&c.ClusterSecret},
			Help: "what members authenticate each other by; the environment's GRIDIS_CLUSTER_SECRET also gives it"},
		{Name: "cluster-secret-file", Scope: Startup, Path: true, Value: text{&c.ClusterSecretFile},
			Help: "a file that holds the secret"},
		{Name: "cluster-previous-secret", Scope: Startup, Secret: true, Unwritten: true, Value: text{&c.PreviousSecret},
			Help: "a second secret that is accepted while the members change over; GRIDIS_CLUSTER_PREVIOUS_SECRET also gives it"},
		{Name: "cluster-previous-secret-file", Scope: Startup, Path: true, Value: text{&c.PreviousSecretFile},
			Help: "a file that holds that one"},
		{Name: "cluster-recover", Scope: Startup, Default: "no", Switch: true, Unwritten: true, Value: yesNo{&c.ClusterRecover},
			Help: "after a majority is lost for good, make this member a cluster by itself, and exit"},
		{Name: "cluster-port", Scope: Startup, Default: "0", Value: integer{&c.PeerPort, 0, 65535},
			Help: "the port for other members; 0 is port + 10000"},
		{Name: "cluster-client-port", Scope: Startup, Default: "0", Value: integer{&c.ClusterClientPort, 0, 65535},
			Help: "the port for clients of Redis Cluster; 0 is none"},
		{Name: "cluster-announce-ip", Alias: "cluster-announce-hostname", Scope: Startup, Value: text{&c.AnnounceHost},
			Help: "the address or name at which others reach this member; the default is the first of bind"},
		{Name: "cluster-announce-port", Scope: Startup, Default: "0", Value: integer{&c.AnnouncePort, 0, 65535},
			Help: "what others know port as; 0 is the same"},
		{Name: "cluster-announce-bus-port", Scope: Startup, Default: "0", Value: integer{&c.AnnouncePeerPort, 0, 65535},
			Help: "what others know cluster-port as; 0 is the same"},
		{Name: "cluster-announce-client-port", Scope: Startup, Default: "0", Value: integer{&c.AnnounceClientPort, 0, 65535},
			Help: "what others know cluster-client-port as; 0 is the same"},
		{Name: "cluster-grace-time", Scope: Startup, Default: "60000", Value: integer{&c.GraceMillis, 1, math.MaxInt32},
			Help: "milliseconds for which a member may be dead before its replicas are rebuilt elsewhere"},
		{Name: "cluster-request-time", Scope: Startup, Default: "5000", Value: integer{&c.RequestMillis, 100, math.MaxInt32},
			Help: "milliseconds that a request waits for its partition to have a leader"},
		{Name: "placement", Scope: Startup, Default: "auto", Value: oneOf{&c.Placement, "auto whole spread"},
			Help: "whether a new cluster spreads the default tenant as it grows, keeps it in one partition, or spreads it over all"},
		{Name: "near-cache", Scope: Startup, Default: "0", Value: size{&c.NearCacheBytes, 0, unbounded},
			Help: "the size of the default tenant's near cache on this member; 0 leaves it to TENANT.SET"},
		{Name: "sentinel-master-names", Default: "mymaster", List: true, Value: text{&c.MasterNames},
			Help: "names that SENTINEL MASTERS lists beside the tenant's own, for clients that look theirs up there"},
	}
}

// DirectPort is the port on which clients of Redis Cluster are served, or 0.
func (s *Settings) DirectPort() int {
	if !s.Clustered() {
		return 0
	}
	return s.ClusterClientPort
}
