package cluster

import (
	"context"
	"encoding/binary"
	"math/rand/v2"
	"time"

	"gridis/cluster/topology"
	"gridis/resp"
	"gridis/store"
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
	d.advance() // the callback that append left on the commit may not have run yet
	return n.propagate(d.generation.Load())
}

// propagate returns once every partition has committed an entry stamped with generation or later. After that, no
// replica can lead a partition without those definitions. It also waits for every member that can be reached.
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

// catchUp serves propagate. It waits for the definitions to reach a generation here, appends an entry to each partition
// that it leads and that lacks one so stamped, and returns the partitions that are known to have one.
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

// ConfirmDefinitions implements route.Cluster. A partition's leader has every change that has returned, so a
// member confirms that it leads one, or else catches up with a member that does.
func (n *Node) ConfirmDefinitions() error {
	if n.leadsAPartition() {
		return nil
	}
	leader := n.view.leaders[rand.IntN(topology.Partitions)].Load()
	if leader == 0 {
		return tenant.ErrNotLeader
	}
	ctx, cancel := context.WithTimeout(n.ctx, callTimeout)
	defer cancel()
	reply := n.call(leader, serviceGeneration, []byte{0}, callTimeout)
	if len(reply) != 8 || n.definitions.await(ctx, binary.LittleEndian.Uint64(reply)) != nil {
		return tenant.ErrNotLeader
	}
	return nil
}

// leadsAPartition asks a quorum.
func (n *Node) leadsAPartition() bool {
	led := store.Shards(n.led.Load())
	return led != 0 && n.partitions[led.First()].group.Confirm().Wait() == nil
}

// serveGeneration serves ConfirmDefinitions.
func (n *Node) serveGeneration([]byte) []byte {
	if !n.leadsAPartition() {
		return nil
	}
	return binary.LittleEndian.AppendUint64(nil, n.definitions.generation.Load())
}
