package main

import (
	"fmt"
	"log/slog"
	"strings"

	"gridis/conf"
	"gridis/node"
)

// announce tells both whoever started the server and whoever reads its log. A terminal's JSON stays unmixed.
func announce(s *conf.Settings, line string) {
	filed, json := s.LogFile != "", s.LogFormat == "json"
	if filed || json {
		slog.Info(line)
	}
	if filed || !json {
		fmt.Println(line)
	}
}

func announceReady(s *conf.Settings, n *node.Node) {
	var addresses []string
	for _, address := range n.Addrs() {
		addresses = append(addresses, address.String())
	}
	announce(s, fmt.Sprintf("Gridis %s is ready on %s, %s", node.Version(), strings.Join(addresses, " and "), promise(s, n)))
}

// promise says where the data is kept, and what can be lost.
func promise(s *conf.Settings, n *node.Node) string {
	switch {
	case s.Clustered():
		return fmt.Sprintf("as member %d of a cluster, keeping data in %s: a write is answered once a majority has synced it", n.MemberID(), s.Dir)
	case s.MemoryOnly():
		return "keeping data in memory only"
	case !s.AppendOnly:
		return fmt.Sprintf("keeping snapshots in %s: a crash loses the writes since the last", s.Dir)
	}
	return fmt.Sprintf("keeping data in %s: a crash loses no acknowledged write, and a power cut %s", s.Dir,
		map[string]string{"always": "none either", "everysec": "about a second of them", "no": "those that the system has not synced"}[s.AppendSync])
}

func announceRecovery(s *conf.Settings, lost []int) {
	announce(s, "This member is now a cluster by itself. Start it with --cluster-init, and have the others join with empty directories.")
	if len(lost) > 0 {
		announce(s, fmt.Sprintf("No survivor had the partitions %v, which are now empty.", lost))
	}
}
