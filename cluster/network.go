package cluster

import (
	"context"
	"errors"
	"fmt"
	"net"
	"time"

	"gridis/cluster/peer"
	"gridis/cluster/route"
)

// The services: the kinds of message and stream on the links between members.
const (
	serviceRaft peer.Service = iota
	serviceGossip
	serviceReport
	serviceRemoved
	serviceScript
	serviceUsage
	serviceHits
	servicePlacement

	serviceClient
	serviceCatchUp
	serviceLease
	serviceMove
	serviceEvict
	servicePauses
	serviceKill
	serviceGeneration
	serviceResolver
	serviceCarryover
	serviceBusy
)

// ErrRemoved says that the cluster has removed this member, so its data directory cannot be used again.
const ErrRemoved peer.Refusal = "this member has been removed from the cluster: to join again, start it with an empty --dir"

func (n *Node) hello(purpose peer.Purpose) peer.Hello {
	return peer.Hello{Purpose: purpose, Cluster: n.identity.Cluster, From: n.Self(), Address: n.options.Addresses.Peer}
}

func (n *Node) connect() {
	n.mesh = peer.NewMesh(peer.MeshOptions{
		Logger:        n.options.Logger,
		Authenticator: n.auth, Self: n.hello(""), Handler: handler{n}, Changed: n.linkChanged,
		Refused: func(_ uint64, reason peer.Refusal) {
			if reason == ErrRemoved {
				n.markRemoved()
			}
		},
	})
	n.mesh.AddMember(n.Self(), "")
	for member, address := range n.identity.Contacts {
		n.mesh.AddMember(member, address)
	}
	n.opened.Store(true)
}

// listen begins to answer on the peer port.
func (n *Node) listen() {
	n.lobby.publish(n.identity)
	for _, listener := range n.options.Listeners {
		n.running.Go(func() { n.accept(listener) })
	}
}

func (n *Node) linkChanged(member uint64, purpose peer.Purpose, up bool) {
	n.view.notifyChanged()
	if purpose == peer.Control && up {
		n.usage.resend.Store(true)
	}
	if !up || member == n.Self() {
		return
	}
	if purpose == peer.Control {
		n.running.Go(func() { n.catchUpOnPauses(member) })
		n.running.Go(func() {
			for pl := range n.placements.all {
				pl.announce(member)
			}
		})
		return
	}
	n.routes.Reconnect()
	// Send the member the cached scripts. It may have just started, so wait until it has the
	// tenants that they belong to.
	n.running.Go(func() {
		n.await(time.Minute, func() bool { return n.view.hasDefinitions(member) })
		for _, t := range n.engine.Tenants.All() {
			for _, source := range t.Lua.Scripts.Heard() {
				n.sendScript(member, t, source)
			}
		}
	})
}

func (n *Node) accept(listener net.Listener) {
	for {
		raw, err := listener.Accept()
		if err != nil && n.ctx.Err() != nil {
			return
		}
		if err != nil {
			time.Sleep(10 * time.Millisecond) // out of file descriptors
			continue
		}
		n.running.Go(func() {
			release := context.AfterFunc(n.ctx, func() { _ = raw.Close() })
			defer release()
			if err := n.serve(raw); err != nil {
				n.options.Logger.Debug("a peer's connection failed", "peer", raw.RemoteAddr(), "error", err)
			}
		})
	}
}

const errOtherCluster peer.Refusal = "it is of another cluster than the one that this data directory belongs to"

// errNotOpen is no Refusal, since the caller should try again.
var errNotOpen = errors.New("this server has yet to start as a member")

func (n *Node) check(hello peer.Hello) error {
	switch isCall := n.lobby.noteCall(hello); {
	case hello.Purpose == peer.Probe:
	case !n.opened.Load():
		return errNotOpen
	case hello.Purpose == peer.Join:
	case isCall:
		n.checkForOlderCluster()
		return errOtherCluster
	case hello.Cluster != n.identity.Cluster:
		return errOtherCluster
	case n.definitions.currentTopology().Removed(hello.From):
		return ErrRemoved
	case hello.To != 0 && hello.To != n.Self():
		return peer.Refusal(fmt.Sprintf("its address is now that of member %d", n.Self()))
	}
	return nil
}

func (n *Node) serve(raw net.Conn) error {
	conn, hello, err := n.auth.Admit(raw, n.check)
	if err != nil {
		return err
	}
	switch hello.Purpose {
	case peer.Control, peer.Clients:
		n.mesh.AddMember(hello.From, hello.Address)
		peer.NewLink(conn, hello.From, handler{n}).Run()
		if hello.Purpose == peer.Control {
			n.view.forget(hello.From)
		}
		return nil
	case peer.Gossip:
		conn.IdleTimeout = 0
		n.detector.Serve(conn)
		return nil
	case peer.Snapshot:
		conn.IdleTimeout = snapshotTimeout
		err = n.raft.ReceiveSnapshot(conn)
	case peer.Join:
		err = n.serveJoin(conn)
	case peer.Probe:
		err = n.serveProbe(conn)
	}
	return errors.Join(err, conn.Close())
}

// snapshotTimeout leaves time to check a large file.
const snapshotTimeout = 30 * time.Second

// handler implements peer.Handler.
type handler struct{ *Node }

func (h handler) Posted(l *peer.Link, service peer.Service, message []byte) {
	if deliver := h.options.Seams.Deliver; deliver != nil && (service == serviceRaft || service == serviceGossip) {
		deliver(l.Member, message, func(message []byte) { h.receive(l, service, message) })
	} else {
		h.receive(l, service, message)
	}
}

func (h handler) receive(l *peer.Link, service peer.Service, message []byte) {
	switch service {
	case serviceRaft:
		if err := h.raft.Receive(message); err != nil {
			h.options.Logger.Error("a member has sent nonsense", "member", l.Member, "error", err)
		}
	case serviceGossip:
		h.detector.Receive(l.Member, message)
	case serviceReport:
		if h.definitions.currentTopology().Removed(l.Member) {
			l.Post(serviceRemoved, nil)
		} else {
			h.receiveReport(l.Member, readReport(message))
		}
	case serviceHits:
		h.receiveHits(message)
	case servicePlacement:
		h.placements.hear(message)
	case serviceUsage:
		h.receiveUsage(l.Member, readUsageReport(message))
	case serviceRemoved:
		h.markRemoved()
	case serviceScript:
		h.receiveScript(message)
	}
}

func (h handler) Opened(s *peer.Stream, service peer.Service) peer.Receiver {
	switch service {
	case serviceClient:
		return h.routes.Accept(h.engine, s.Member(), s)
	case serviceLease:
		return &grantedLease{node: h.Node, stream: s, tenants: map[uint64]bool{}}
	case serviceBusy:
		return &busyElsewhere{node: h.Node, stream: s}
	case serviceEvict:
		return h.serveEvict(s)
	case serviceMove:
		return replyOnce(s, h.serveMove)
	case serviceCarryover:
		return replyOnce(s, h.serveCarryover)
	case servicePauses:
		return replyOnce(s, h.servePauses)
	case serviceGeneration:
		return replyOnce(s, h.serveGeneration)
	case serviceResolver:
		return replyOnce(s, h.resolver().Serve)
	case serviceKill:
		return replyOnce(s, h.serveKill)
	}
	return answerOnce(s, h.catchUp)
}

// Open implements route.Cluster.
func (n *Node) Open(member uint64, r route.Receiver) route.Stream {
	if link := n.mesh.Link(member, peer.Clients); link != nil {
		if stream := link.Open(serviceClient, r); stream != nil {
			return stream
		}
	}
	return nil
}

// consensusPeers implements consensus.Peers.
type consensusPeers struct{ *Node }

func (p consensusPeers) Send(member uint64, message []byte) bool {
	return p.mesh.Post(member, serviceRaft, message)
}

func (p consensusPeers) Dial(ctx context.Context, member uint64) (net.Conn, error) {
	conn, err := p.mesh.DialWhileLinked(ctx, member, peer.Snapshot)
	if err != nil {
		return nil, err
	}
	conn.IdleTimeout = snapshotTimeout
	return conn, nil
}

func (p consensusPeers) CanLead(member uint64, group int, commit uint64) bool {
	return p.view.canLead(member, group, commit)
}

// gossipPeers implements gossip.Peers.
type gossipPeers struct{ *Node }

func (p gossipPeers) Send(member uint64, packet []byte) { p.mesh.Post(member, serviceGossip, packet) }

func (p gossipPeers) Dial(ctx context.Context, member uint64) (net.Conn, error) {
	conn, err := p.mesh.Dial(ctx, member, peer.Gossip)
	if err != nil {
		return nil, err
	}
	conn.IdleTimeout = 0
	return conn, nil
}
