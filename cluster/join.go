package cluster

import (
	"errors"
	"fmt"
	"time"

	"gridis/cluster/consensus"
	"gridis/cluster/peer"
	"gridis/cluster/topology"
)

type joinRequest struct {
	Name      string
	Addresses topology.Addresses
	Traits    topology.Traits
}

// A joinResponse has the new member's number, or a Refusal, or else in Ask the address of the definitions'
// leader, if that is known.
type joinResponse struct {
	Cluster  string
	Member   uint64
	Contacts map[uint64]string
	Refusal  peer.Refusal
	Ask      string
}

// An obstacle is why a server is not a member yet. Anyone may be told the reason, so addresses go in the cause, which is for the log.
type obstacle struct {
	reason string
	cause  error
}

// join gets this server into the seeds' cluster, and retries for as long as it takes. Unless it
// expects to, a server that finds no cluster must never start one.
func (n *Node) join(seeds func() []string) error {
	const pause, quiet, repeat = 200 * time.Millisecond, 2 * time.Second, 5 * time.Second
	for warnAt := time.Now().Add(quiet); n.ctx.Err() == nil; time.Sleep(pause) {
		why, err := n.tryToJoin(n.survey(seeds(), false))
		if why == nil {
			n.options.Waiting("")
			return err
		}
		n.options.Waiting("this server is waiting to join a cluster: " + why.reason)
		if time.Now().After(warnAt) {
			warnAt = time.Now().Add(repeat)
			n.options.Logger.Warn("waiting to join the cluster", "reason", why.reason, "error", why.cause)
		}
	}
	return n.ctx.Err()
}

// tryToJoin returns an obstacle if it is worth trying again.
func (n *Node) tryToJoin(answers []seedAnswer) (*obstacle, error) {
	var hasCluster bool
	var failures error
	for _, a := range answers {
		failure := a.err
		if a.Cluster != "" {
			hasCluster = true
			var err error
			if failure, err = n.joinThrough(a.address); failure == nil {
				return nil, err
			}
		}
		// Among servers that are yet to found a cluster, there is no telling which has the wrong secret.
		refusal, refused := errors.AsType[peer.Refusal](failure)
		if refused && (a.Cluster != "" || n.options.Expect == 0) {
			return nil, fmt.Errorf("cannot join through %s: %w", a.address, refusal)
		}
		if failure != nil {
			failures = errors.Join(failures, fmt.Errorf("%s: %w", a.address, failure))
		}
	}
	switch {
	case hasCluster:
		return &obstacle{"the seeds' cluster has not taken it in, which needs a majority of the members", failures}, nil
	case n.options.Expect > 0:
		return n.tryToFound(answers)
	}
	return &obstacle{"no seed answers as a member of one", failures}, nil
}

// joinThrough takes the place that a member's charter has for this server, or else asks the member to add it.
// A failure is the member's or the network's, and an error this server's own.
func (n *Node) joinThrough(address string) (failure, err error) {
	// The hold comes before the request, or a proposer could reserve this server while the answer is on its way.
	n.lobby.hold(true)
	defer n.lobby.hold(false)
	if c := n.probe(address, false).Charter; c != nil {
		return nil, n.adopt(c)
	}
	request := joinRequest{n.identity.Name, n.options.Addresses, n.options.Traits}
	a, err := exchange[joinRequest, joinResponse](n, address, peer.Join, request)
	if err == nil && a.Ask != "" {
		a, err = exchange[joinRequest, joinResponse](n, a.Ask, peer.Join, request)
	}
	switch {
	case err != nil:
		return err, nil
	case a.Refusal != "":
		return a.Refusal, nil
	case a.Member == 0:
		return errors.New("its cluster has no leader"), nil
	}
	id := n.identity
	id.Cluster, id.Member, id.Contacts = a.Cluster, a.Member, a.Contacts
	return nil, n.assume(id)
}

// serveJoin answers another server's joinThrough.
func (n *Node) serveJoin(conn *peer.Conn) error {
	var request joinRequest
	if err := peer.ReadJSON(conn, &request); err != nil {
		return err
	}
	a := joinResponse{Cluster: n.identity.Cluster, Contacts: map[uint64]string{}}
	if leader := n.definitions.currentTopology().Member(n.Definer()); leader == nil {
		return peer.WriteJSON(conn, a)
	} else if leader.ID != n.Self() {
		return peer.WriteJSON(conn, joinResponse{Ask: leader.Peer})
	}
	var member topology.Member
	err := n.updateTopology(func(p *topology.Topology) (err error) {
		member, err = n.addMember(p, request)
		return err
	})
	a.Refusal, _ = errors.AsType[peer.Refusal](err)
	if err == nil {
		a.Member = member.ID
	}
	for _, m := range n.definitions.currentTopology().Members {
		a.Contacts[m.ID] = m.Peer
	}
	return peer.WriteJSON(conn, a)
}

func (n *Node) addMember(p *topology.Topology, request joinRequest) (topology.Member, error) {
	for i := range p.Members {
		switch m := &p.Members[i]; {
		case m.Peer != request.Addresses.Peer || m.Name == request.Name:
		case n.mesh.Link(m.ID, peer.Control) != nil:
			return topology.Member{}, peer.Refusal(fmt.Sprintf("member %d announces the address %s too: see cluster-announce-ip", m.ID, m.Peer))
		default:
			m.Leaving = true // a new directory at its address means that its own is lost
		}
	}
	if p.LastID == consensus.MaxMember {
		return topology.Member{}, peer.Refusal("the cluster has used up its members' numbers")
	}
	member, isNew := p.Admit(request.Name, request.Addresses, request.Traits)
	if isNew {
		addEvent(p, "joined", member)
	}
	return member, nil
}
