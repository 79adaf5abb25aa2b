package cluster

import (
	"context"
	"encoding/binary"
	"sync"
	"sync/atomic"
	"time"

	"gridis/cluster/peer"
	"gridis/resp"
	"gridis/store"
	"gridis/store/codec"
	"gridis/tenant"
)

const errNotEverywhere resp.Error = "UNCERTAIN the change is stored, but some partitions have no leader to take it up yet"

// Define implements command.Cluster.
func (n *Node) Define(work func()) error {
	d := n.definitions
	release, err := d.duty.hold()
	if err != nil {
		return err
	}
	work()
	commit := d.group.Confirm()
	release()
	if err := commit.Wait(); err != nil {
		return err
	}
	d.advance() // the commit's follower may have yet to
	return n.spread(d.generation.Load())
}

// Generation implements command.Cluster.
func (n *Node) Generation() uint64 { return n.definitions.group.Committed() + 1 }

// spread returns once each partition has an entry of a generation, after which none
// of its replicas can lead without those definitions. It also waits for every member that is in touch.
func (n *Node) spread(generation uint64) error {
	d := n.definitions
	if d.spread.Load() >= generation {
		return nil
	}
	var done atomic.Uint32
	everywhere := n.await(time.Duration(n.engine.Settings().RequestMillis)*time.Millisecond, func() bool {
		var asking sync.WaitGroup
		for _, m := range d.currentPlan().Members {
			asking.Go(func() {
				if reply := n.call(m.ID, serviceCatchUp, binary.LittleEndian.AppendUint64(nil, generation)); reply != nil {
					done.Or(binary.LittleEndian.Uint32(reply))
				}
			})
		}
		asking.Wait()
		return store.Shards(done.Load()) == store.AllShards
	})
	if !everywhere {
		return errNotEverywhere
	}
	raise(&d.spread, generation)
	return nil
}

// catchUp answers spread with the partitions that are known to have the generation.
func (n *Node) catchUp(request []byte) []byte {
	ctx, cancel := context.WithTimeout(n.ctx, 2*time.Second)
	defer cancel()
	var done uint32
	if generation := binary.LittleEndian.Uint64(request); n.definitions.await(ctx, generation) == nil {
		raise(&n.definitions.generation, generation)
		marks := map[int]*store.Commit{}
		for i, p := range n.partitions {
			if p.generation.Load() >= generation {
				marks[i] = nil
			} else if p.isServed() {
				marks[i] = p.group.Mark()
			}
		}
		for i, mark := range marks {
			if mark.Wait() == nil {
				done |= 1 << i
			}
		}
	}
	return binary.LittleEndian.AppendUint32(nil, done)
}

// ShareScript implements command.Cluster.
func (n *Node) ShareScript(t *tenant.Tenant, source string) {
	for _, member := range n.Others() {
		n.tellScript(member, t, source)
	}
}

// tellScript uses the link of clients' requests, so that none of those can overtake it.
func (n *Node) tellScript(member uint64, t *tenant.Tenant, source string) {
	if link := n.mesh.Link(member, peer.Clients); link != nil {
		link.Post(serviceScript, codec.Record(nil).Int(int64(t.Number())).Text(source))
	}
}

func (n *Node) hearScript(message []byte) {
	r := codec.Read(message)
	if t := n.engine.Tenants.Numbered(uint64(r.Int())); t != nil {
		t.Lua.Scripts.Hear(r.Text())
	}
}
