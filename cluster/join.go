package cluster

import (
	"errors"
	"fmt"
	"log/slog"
	"time"

	"gridis/cluster/consensus"
	"gridis/cluster/peer"
	"gridis/cluster/plan"
)

type application struct {
	Name      string
	Addresses plan.Addresses
}

// An admission has a Member, a Refusal, or else the peer address, if it is known, of the member to ask.
type admission struct {
	Cluster  string
	Member   uint64
	Contacts map[uint64]string
	Refusal  peer.Refusal
	Ask      string
}

// join tries for as long as it takes: a node that finds no peers must never go on by itself.
func (n *Node) join() error {
	for warned := time.Now().Add(-3 * time.Second); ; time.Sleep(200 * time.Millisecond) {
		for _, seed := range n.options.Seeds {
			a, err := n.apply(seed)
			if err == nil && a.Ask != "" {
				a, err = n.apply(a.Ask)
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
				slog.Warn("waiting to join the cluster", "peer", seed, "error", err)
			}
		}
	}
}

func (n *Node) apply(address string) (a admission, err error) {
	conn, err := n.gate.Dial(n.ctx, address, peer.Hello{Purpose: peer.Join})
	if err != nil {
		return a, err
	}
	defer conn.Close()
	if err = peer.Say(conn, application{n.identity.Name, n.options.Addresses}); err == nil {
		err = peer.Hear(conn, &a)
	}
	if err == nil && a.Refusal != "" {
		err = a.Refusal
	}
	return a, err
}

// checkSeeds makes sure that those that answer are of the cluster that this directory belongs to.
func (n *Node) checkSeeds() error {
	for _, seed := range n.options.Seeds {
		conn, err := n.gate.Dial(n.ctx, seed, n.hello(peer.Join))
		if refusal, refused := errors.AsType[peer.Refusal](err); refused {
			return fmt.Errorf("cannot rejoin through %s: %w", seed, refusal)
		} else if err == nil {
			_ = conn.Close()
		}
	}
	return nil
}

// admit is the other end of apply.
func (n *Node) admit(conn *peer.Conn) error {
	var applicant application
	if err := peer.Hear(conn, &applicant); err != nil {
		return err
	}
	a := admission{Cluster: n.identity.Cluster, Contacts: map[uint64]string{}}
	if leader := n.definitions.currentPlan().Member(n.Definer()); leader == nil {
		return peer.Say(conn, a)
	} else if leader.ID != n.Self() {
		return peer.Say(conn, admission{Ask: leader.Peer})
	}
	var member plan.Member
	err := n.amend(func(p *plan.Plan) (err error) {
		member, err = n.enrol(p, applicant)
		return err
	})
	if a.Refusal, _ = errors.AsType[peer.Refusal](err); err == nil {
		a.Member = member.ID
	}
	for _, m := range n.definitions.currentPlan().Members {
		a.Contacts[m.ID] = m.Peer
	}
	return peer.Say(conn, a)
}

func (n *Node) enrol(p *plan.Plan, applicant application) (plan.Member, error) {
	for i := range p.Members {
		switch m := &p.Members[i]; {
		case m.Peer != applicant.Addresses.Peer || m.Name == applicant.Name:
		case n.mesh.Link(m.ID, peer.Control) != nil:
			return plan.Member{}, peer.Refusal(fmt.Sprintf("member %d announces the address %s too: see cluster-announce-ip", m.ID, m.Peer))
		default:
			m.Leaving = true // its directory has been lost
		}
	}
	if p.LastID == consensus.MaxMember {
		return plan.Member{}, peer.Refusal("the cluster has used up its members' numbers")
	}
	member, isNew := p.Admit(applicant.Name, applicant.Addresses)
	if isNew {
		announce(p, "joined", member)
	}
	return member, nil
}
