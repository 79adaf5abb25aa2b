package cluster

import (
	"gridis/cluster/peer"
	"gridis/store/codec"
	"gridis/tenant"
)

// This file gives every member the scripts that one has cached, so that EVALSHA works through any.

// ShareScript implements instance.Member.
func (n *Node) ShareScript(t *tenant.Tenant, source string) {
	for _, member := range n.Others() {
		n.sendScript(member, t, source)
	}
}

// sendScript uses the same link as forwarded requests, so that an EVALSHA cannot overtake its script.
func (n *Node) sendScript(member uint64, t *tenant.Tenant, source string) {
	if link := n.mesh.Link(member, peer.Clients); link != nil {
		link.Post(serviceScript, codec.Record(nil).Int(int64(t.Number())).Text(source))
	}
}

func (n *Node) receiveScript(message []byte) {
	r := codec.Read(message)
	if t := n.engine.Tenants.Numbered(uint64(r.Int())); t != nil {
		t.Lua.Scripts.Hear(r.Text())
	}
}
