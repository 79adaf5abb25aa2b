package conf

import (
	"errors"
	"math"
	"net"
	"strconv"
	"strings"
)

// Replication is the settings for following a Redis, and for being followed by one.
type Replication struct {
	ReplicaOf              string // host:port
	MasterUser, MasterAuth string
	ReplicationTLS         bool

	ClientCertFile, ClientKeyFile string

	BacklogBytes, BacklogSeconds int
	ReplicationTimeoutSeconds    int
	ReplicaPingSeconds           int
}

func (r *Replication) settings() []Setting {
	return []Setting{
		{Name: "replicaof", Alias: "slaveof", Scope: Startup, List: true, Value: hostAndPort{&r.ReplicaOf},
			Help: "the host and port of a Redis for the default tenant to follow, unless it has ever followed one"},
		{Name: "masteruser", Alias: "primaryuser", Value: text{&r.MasterUser},
			Help: "the user that REPLICAOF logs in as"},
		{Name: "masterauth", Alias: "primaryauth", Secret: true, Value: text{&r.MasterAuth},
			Help: "its password"},
		{Name: "tls-replication", Default: "no", Value: yesNo{&r.ReplicationTLS},
			Help: "whether REPLICAOF connects with TLS, trusting tls-ca-cert-file and tls-ca-cert-dir, or with neither the system's authorities"},
		{Name: "tls-client-cert-file", Path: true, Value: text{&r.ClientCertFile},
			Help: "the certificate to show a server that is followed; the default is tls-cert-file"},
		{Name: "tls-client-key-file", Path: true, Value: text{&r.ClientKeyFile},
			Help: "its private key"},
		{Name: "repl-backlog-size", Default: "10mb", Value: size{&r.BacklogBytes, 1, unbounded},
			Help: "the latest writes that a tenant keeps for replicas that come back"},
		{Name: "repl-backlog-ttl", Default: "60", Value: integer{&r.BacklogSeconds, 0, math.MaxInt32},
			Help: "seconds for which it keeps them after its last replica has gone; 0 is for ever"},
		{Name: "repl-timeout", Default: "60", Value: integer{&r.ReplicationTimeoutSeconds, 1, math.MaxInt32},
			Help: "seconds of silence after which a source, a replica, a backup or a restore is given up"},
		{Name: "repl-ping-replica-period", Alias: "repl-ping-slave-period", Default: "10", Value: integer{&r.ReplicaPingSeconds, 1, math.MaxInt32},
			Help: "seconds between the pings that replicas are sent"},
	}
}

// ParseSource reads REPLICAOF's two words. It gives host:port, or "" for NO ONE.
func ParseSource(host, port string) (address string, err error) {
	if strings.EqualFold(host, "no") && strings.EqualFold(port, "one") {
		return "", nil
	}
	if number, err := strconv.ParseUint(port, 10, 16); err != nil || number == 0 {
		return "", errors.New("Invalid master port") //nolint:staticcheck // Redis's words
	}
	if host == "" || len(host) > 255 || strings.ContainsFunc(host, func(r rune) bool { return r <= ' ' || strings.ContainsRune(",[]", r) }) {
		return "", errors.New("the master's host is neither a name nor an address")
	}
	return net.JoinHostPort(host, port), nil
}

type hostAndPort struct{ target *string }

func (v hostAndPort) String() string {
	host, port, _ := net.SplitHostPort(*v.target) // "" has neither
	return strings.TrimSpace(host + " " + port)
}

func (v hostAndPort) Set(s string) (err error) {
	switch words := strings.Fields(s); len(words) {
	case 0:
		*v.target = ""
	case 2:
		*v.target, err = ParseSource(words[0], words[1])
	default:
		err = errors.New("it takes a host and a port, or NO ONE")
	}
	return err
}
