package cluster

import (
	"context"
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

// join asks the seeds to add this member, and retries for as long as it takes: a node that finds no peers must never
// start a cluster by itself.
func (n *Node) join() error {
	for warned := time.Now().Add(-3 * time.Second); n.ctx.Err() == nil; time.Sleep(200 * time.Millisecond) {
		for _, seed := range n.options.Seeds {
			a, err := n.requestJoin(seed)
			if err == nil && a.Ask != "" {
				a, err = n.requestJoin(a.Ask)
			}
			if refusal, refused := errors.AsType[peer.Refusal](err); refused {
				return fmt.Errorf("cannot join through %s: %w", seed, refusal)
			}
			if a.Member != 0 {
				n.identity.Cluster, n.identity.Member, n.identity.Contacts = a.Cluster, a.Member, a.Contacts
				return nil
			}
			if time.Since(warned) > 5*time.Second {
				warned = time.Now()
				n.options.Logger.Warn("waiting to join the cluster", "peer", seed, "error", err)
			}
		}
	}
	return n.ctx.Err()
}

func (n *Node) requestJoin(address string) (a joinResponse, err error) {
	conn, err := n.auth.Dial(n.ctx, address, peer.Hello{Purpose: peer.Join})
	if err != nil {
		return a, err
	}
	defer conn.Close()
	defer context.AfterFunc(n.ctx, func() { _ = conn.Close() })()
	if err = peer.WriteJSON(conn, joinRequest{n.identity.Name, n.options.Addresses}); err == nil {
		err = peer.ReadJSON(conn, &a)
	}
	if err == nil && a.Refusal != "" {
		err = a.Refusal
	}
	return a, err
}

// checkSeeds fails if a seed that can be reached refuses this member, as one of another cluster does.
func (n *Node) checkSeeds() error {
	for _, seed := range n.options.Seeds {
		conn, err := n.auth.Dial(n.ctx, seed, n.hello(peer.Join))
		if refusal, refused := errors.AsType[peer.Refusal](err); refused {
			return fmt.Errorf("cannot rejoin through %s: %w", seed, refusal)
		} else if err == nil {
			_ = conn.Close()
		}
	}
	return nil
}

// serveJoin answers another server's requestJoin.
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
	member, isNew := p.Admit(request.Name, request.Addresses)
	if isNew {
		addEvent(p, "joined", member)
	}
	return member, nil
}
