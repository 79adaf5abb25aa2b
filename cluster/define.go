package cluster

import (
	"context"
	"encoding/binary"
	"time"

	"gridis/cluster/peer"
	"gridis/resp"
	"gridis/store"
	"gridis/store/codec"
	"gridis/tenant"
)

const errNotEverywhere resp.Error = "UNCERTAIN the change is stored, but some partitions have no leader to take it up yet"

// Define implements route.Cluster.
func (n *Node) Define(work func()) error {
	d := n.definitions
	release, err := d.commandGate.hold()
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
	return n.propagate(d.generation.Load())
}

// propagate returns once each partition has an entry of a generation, after which none
// of its replicas can lead without those definitions. It also waits for every member that is in touch.
func (n *Node) propagate(generation uint64) error {
	d := n.definitions
	if d.propagated.Load() >= generation {
		return nil
	}
	if everywhere, _ := n.askLeaders(serviceCatchUp, binary.LittleEndian.AppendUint64(nil, generation)); !everywhere {
		return errNotEverywhere
	}
	raise(&d.propagated, generation)
	return nil
}

// catchUp answers spread with the partitions that are known to have the generation.
func (n *Node) catchUp(request []byte) (done store.Shards, _ error) {
	ctx, cancel := context.WithTimeout(n.ctx, 2*time.Second)
	defer cancel()
	if generation := binary.LittleEndian.Uint64(request); n.definitions.await(ctx, generation) == nil {
		raise(&n.definitions.generation, generation)
		marks := map[int]*store.Commit{}
		for i, p := range n.partitions {
			if p.generation.Load() >= generation {
				marks[i] = nil
			} else if p.isServed() {
				marks[i] = p.group.AppendNoop()
			}
		}
		for i, mark := range marks {
			if mark.Wait() == nil {
				done |= 1 << i
			}
		}
	}
	return done, nil
}

// ShareScript implements instance.Member.
func (n *Node) ShareScript(t *tenant.Tenant, source string) {
	for _, member := range n.Others() {
		n.sendScript(member, t, source)
	}
}

// sendScript uses the link of clients' requests, so that none of those can overtake it.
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
