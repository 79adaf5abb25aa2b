package cluster

import (
	"sync"
	"time"

	"gridis/cluster/peer"
	"gridis/resp"
)

const (
	// reservationLife is how long a server stays reserved for a proposer that says no more.
	reservationLife = 5 * time.Second
	// callLife is longer than the pause between two dials of a member that has lost its link.
	callLife = 5 * time.Second
)

// lobby is what a server tells and learns on its peer port, from before it belongs to a cluster.
type lobby struct {
	mu       sync.Mutex
	identity identity // a copy, since the Node's own is written without a lock until the member opens
	// held says that this server is founding or joining a cluster, so that nobody may reserve it.
	held       bool
	reservedBy string // the proposer's name
	reservedAt time.Time
	// caller is from the last member of another cluster that has dialled this server as one of its own.
	caller   peer.Hello
	calledAt time.Time
}

func (l *lobby) publish(id identity) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.identity = id
}

func (l *lobby) published() identity {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.identity
}

func (l *lobby) hold(held bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.held = held
}

// reserve promises this server to a proposer, unless it is taken. A proposer that reserves itself is held until it lets go.
func (l *lobby) reserve(proposer string) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	promised := l.reservedBy != proposer && time.Since(l.reservedAt) < reservationLife
	if l.identity.Cluster != "" || l.held || promised || time.Since(l.calledAt) < callLife {
		return false
	}
	if proposer == l.identity.Name {
		l.held = true
	} else {
		l.reservedBy, l.reservedAt = proposer, time.Now()
	}
	return true
}

// noteCall reports whether a Hello is from a cluster that has a member at this address, while this directory is not of that cluster.
func (l *lobby) noteCall(hello peer.Hello) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if hello.To == 0 || hello.Cluster == l.identity.Cluster {
		return false
	}
	l.caller, l.calledAt = hello, time.Now()
	return true
}

// recentCaller is a peer address, or "" if no other cluster is calling.
func (l *lobby) recentCaller() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	if time.Since(l.calledAt) >= callLife || l.caller.Cluster == l.identity.Cluster { // this server may have joined it since
		return ""
	}
	return l.caller.Address
}

const errSecondCluster resp.Error = "CLUSTERDOWN this server has founded a second cluster: an older one has a member at its address"

// checkForOlderCluster has a founder refuse its clients for as long as another cluster takes it for a member. That is what
// becomes of a member that loses its disk, and founds a cluster anew before the others can reach it.
func (n *Node) checkForOlderCluster() {
	caller := n.lobby.recentCaller()
	second := caller != "" && n.identity.Founder
	switch was := n.isSecond.Swap(second); {
	case second && !was:
		n.options.Logger.Error("refusing clients, because an older cluster has a member at this address: "+
			"to join it, start this server with an empty --dir; to keep the new cluster, stop the old members", "peer", caller)
		id := n.identity
		id.Second = true
		if err := id.write(n.files); err != nil {
			n.options.Logger.Warn("cannot note the older cluster for the next start", "error", err)
		}
	case was && !second:
		n.options.Logger.Warn("serving clients again, because the older cluster has stopped calling")
	}
}
