package cluster

import (
	"gridis/store"
	"gridis/store/codec"
	"gridis/tenant"
	"gridis/tenant/near"
)

// This file tells leaders of the hits in near caches, so that eviction counts them as uses. They are hints, and
// may be lost.

const maxWaitingHits = 64 // messages

func (n *Node) sendHits(t *tenant.Tenant, cache *near.Cache) {
	var messages map[uint64]codec.Record
	for shard, hits := range cache.TakeUses() {
		if len(hits) == 0 {
			continue
		}
		if messages == nil {
			messages = map[uint64]codec.Record{}
		}
		leader := n.Leader(t, shard)
		if messages[leader] == nil {
			messages[leader] = codec.Record(nil).Int(int64(t.Number()))
		}
		messages[leader] = messages[leader].Int(int64(shard)).Bytes(hits)
	}
	for leader, message := range messages {
		n.mesh.Post(leader, serviceHits, message)
	}
}

func (n *Node) receiveHits(message []byte) {
	select {
	case n.hits <- message:
	default:
	}
}

// countHits runs until the node closes. It is apart from the links because it locks shards.
func (n *Node) countHits() {
	for {
		select {
		case message := <-n.hits:
			n.touch(codec.Read(message))
		case <-n.ctx.Done():
			return
		}
	}
}

func (n *Node) touch(r codec.Reader) {
	t := n.engine.Tenants.Numbered(uint64(r.Int()))
	if t == nil {
		return
	}
	tx := t.NewTx(tenant.Background{Clock: n.engine.Clock})
	for len(r.Rest()) > 0 {
		shard, hits := store.Shards(1)<<r.Int(), r.Bytes()
		if tx.Run(shard, func() { near.Touch(tx.Tx, hits) }) != nil {
			return // a script is holding up the tenant
		}
	}
}
