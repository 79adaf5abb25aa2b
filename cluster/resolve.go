package cluster

import (
	"sync"

	"gridis/cluster/txn"
	"gridis/tenant"
)

func (n *Node) resolver() *txn.Resolver {
	return &txn.Resolver{Peers: n, Tenants: n.engine.Tenants, Pacer: tenant.Background{Clock: n.engine.Clock}}
}

// resolveTransactions sweeps each tenant on a goroutine of its own, so that one that waits holds up no other.
func (n *Node) resolveTransactions() {
	var sweeping sync.Map
	n.every(txn.SweepPeriod, nil, func() {
		for _, t := range n.engine.Tenants.All() {
			if t.Intents.Bytes() == 0 || t.Store.Led() == 0 {
				continue
			}
			if _, already := sweeping.LoadOrStore(t, nil); !already {
				n.running.Go(func() {
					defer sweeping.Delete(t)
					n.resolver().Sweep(t)
				})
			}
		}
	})
}

// AskResolver implements txn.Peers.
func (n *Node) AskResolver(member uint64, request []byte) []byte {
	return n.call(member, serviceResolver, request, callTimeout)
}

// Committing implements route.Cluster.
func (n *Node) Committing(action txn.Action) {
	if committing := n.options.Seams.Committing; committing != nil {
		committing(action)
	}
}
