package node

import (
	"fmt"
	"log/slog"

	"gridis/conf"
)

// reserveDescriptors lowers maxclients until clients cannot take the file descriptors that the server needs itself.
func reserveDescriptors(s *conf.Settings, log *slog.Logger) error {
	limit, wanted := descriptorLimit(), s.MaxClients
	reserve := descriptorReserve(s, limit)
	if limit <= reserve {
		return fmt.Errorf("the limit of %d open files leaves none for clients: raise it above %d, with ulimit -n", limit, reserve)
	}
	s.CapClients(limit - reserve)
	if s.MaxClients < wanted {
		log.Warn("maxclients is lowered to fit the limit on open files; raise that with ulimit -n",
			"maxclients", s.MaxClients, "wanted", wanted, "limit", limit, "reserved", reserve)
	}
	return nil
}

func descriptorReserve(s *conf.Settings, limit int) int {
	const (
		own     = 48 // standard streams, listeners, the log, a snapshot, and connections that are being refused
		perLoop = 2
	)
	reserve := own + perLoop*s.EventLoops
	if s.AdminPort != 0 {
		reserve += adminConnections(limit)
	}
	if s.Clustered() {
		// Links to other members, and a snapshot's file and connection for each group that is moving.
		reserve += min(max(limit/4, 128), 512)
	}
	return reserve
}

// adminConnections is how many connections the admin port may have open.
func adminConnections(limit int) int { return min(max(limit/16, 16), 1024) }
