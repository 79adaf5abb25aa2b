package cluster

import (
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"strings"
	"sync"
	"time"

	"gridis/cluster/peer"
	"gridis/cluster/topology"
)

// This file asks the seeds who they are. A server answers that from its start, whether or not it has a cluster.

type probeRequest struct {
	Name, Cluster string
	Member        uint64
	// Reserve asks the server to found a cluster with the caller, and with nobody else.
	Reserve bool
}

type probeResponse struct {
	Name, Cluster string
	Member        uint64
	Addresses     topology.Addresses
	Traits        topology.Traits
	Expect        int
	Reserved      bool

	// Charter is for a caller that it names, and that has no cluster yet.
	Charter *charter `json:",omitempty"`
	// Links and Removed are for a member of the same cluster: the peer addresses of the members that
	// the server has links to, and whether the caller has been removed.
	Links   map[uint64]string `json:",omitempty"`
	Removed bool
}

// A seedAnswer is what came of probing one address.
type seedAnswer struct {
	probeResponse
	address string
	err     error
}

func (n *Node) serveProbe(conn *peer.Conn) error {
	var request probeRequest
	if err := peer.ReadJSON(conn, &request); err != nil {
		return err
	}
	reserved := request.Reserve && n.lobby.reserve(request.Name)
	id := n.lobby.published()
	a := probeResponse{
		Name: id.Name, Cluster: id.Cluster, Member: id.Member,
		Addresses: n.options.Addresses, Traits: n.options.Traits, Expect: n.options.Expect, Reserved: reserved,
	}
	if request.Cluster == "" && id.Charter.memberNamed(request.Name) != 0 {
		a.Charter = id.Charter
	}
	if n.opened.Load() && request.Cluster == id.Cluster {
		a.Links, a.Removed = n.mesh.Linked(), n.definitions.currentTopology().Removed(request.Member)
	}
	return peer.WriteJSON(conn, a)
}

// exchange sends one request on a connection of its own, and reads the response.
func exchange[Request, Response any](n *Node, address string, purpose peer.Purpose, request Request) (response Response, err error) {
	conn, err := n.auth.Dial(n.ctx, address, peer.Hello{Purpose: purpose, From: n.Self()})
	if err != nil {
		return response, err
	}
	defer conn.Close()
	defer context.AfterFunc(n.ctx, func() { _ = conn.Close() })()
	if err = peer.WriteJSON(conn, request); err == nil {
		err = peer.ReadJSON(conn, &response)
	}
	return response, err
}

func (n *Node) probe(address string, reserve bool) seedAnswer {
	request := probeRequest{n.identity.Name, n.identity.Cluster, n.identity.Member, reserve}
	response, err := exchange[probeRequest, probeResponse](n, address, peer.Probe, request)
	return seedAnswer{response, address, err}
}

// survey probes every address of every seed.
func (n *Node) survey(seeds []string, reserve bool) []seedAnswer {
	return slices.Concat(inParallel(seeds, func(seed string) []seedAnswer {
		addresses, err := n.resolve(seed)
		if err != nil {
			return []seedAnswer{{address: seed, err: err}}
		}
		return withoutDeadFamily(inParallel(addresses, func(address string) seedAnswer { return n.probe(address, reserve) }))
	})...)
}

func inParallel[In, Out any](inputs []In, work func(In) Out) []Out {
	var working sync.WaitGroup
	outputs := make([]Out, len(inputs))
	for i, input := range inputs {
		working.Go(func() { outputs[i] = work(input) })
	}
	working.Wait()
	return outputs
}

func (n *Node) resolve(seed string) (addresses []string, err error) {
	host, port, err := net.SplitHostPort(seed)
	if n.options.Resolve == nil || err != nil {
		return []string{seed}, err
	}
	ctx, cancel := context.WithTimeout(n.ctx, callTimeout)
	defer cancel()
	hosts, err := n.options.Resolve(ctx, host)
	for _, host := range hosts {
		addresses = append(addresses, net.JoinHostPort(host, port))
	}
	return addresses, err
}

// withoutDeadFamily drops a name's IPv6 addresses if only IPv4 ones answer, and the other way round. A name
// such as localhost has both for one server, which may listen on either.
func withoutDeadFamily(answers []seedAnswer) []seedAnswer {
	isIPv6 := func(a seedAnswer) bool { return strings.HasPrefix(a.address, "[") }
	live := map[bool]bool{}
	for _, a := range answers {
		if a.err == nil {
			live[isIPv6(a)] = true
		}
	}
	return slices.DeleteFunc(answers, func(a seedAnswer) bool { return len(live) > 0 && !live[isIPv6(a)] })
}

// checkSeeds fails if a seed says that this member has been removed, or if seeds refuse it and no other is of its cluster.
func (n *Node) checkSeeds() (refused error) {
	accepted := false
	for _, a := range n.survey(n.options.Seeds, false) {
		refusal, isRefusal := errors.AsType[peer.Refusal](a.err)
		switch {
		case a.Removed:
			return fmt.Errorf("cannot rejoin through %s: %w", a.address, ErrRemoved)
		case a.Cluster == n.identity.Cluster:
			accepted = accepted || a.Member != n.Self()
		case a.Cluster != "":
			refused = fmt.Errorf("cannot rejoin through %s: %w", a.address, errOtherCluster)
		case isRefusal:
			refused = fmt.Errorf("cannot rejoin through %s: %w", a.address, refusal)
		}
	}
	if accepted {
		return nil
	}
	return refused
}

// findMembers asks the seeds where the members are, whenever a link is missing. The addresses in
// the topology are of no use if all have changed, since it takes a majority to store new ones.
func (n *Node) findMembers() {
	isMissing := func(member uint64) bool {
		return n.mesh.Link(member, peer.Control) == nil && !n.definitions.currentTopology().Removed(member)
	}
	n.every(time.Second, nil, func() {
		if !slices.ContainsFunc(n.Others(), isMissing) {
			return
		}
		for _, a := range n.survey(n.options.Seeds, false) {
			if len(a.Links) == 0 {
				continue
			}
			a.Links[a.Member] = a.Addresses.Peer
			for member, address := range a.Links {
				if member != n.Self() && isMissing(member) {
					n.mesh.AddMember(member, address)
				}
			}
		}
	})
}
