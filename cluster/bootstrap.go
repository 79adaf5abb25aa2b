package cluster

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"gridis/cluster/consensus"
	"gridis/cluster/topology"
	"gridis/persist"
	"gridis/persist/batch"
	"gridis/persist/disk"
	"gridis/persist/frame"
	"gridis/persist/snapshot"
	"gridis/store"
	"gridis/store/replay"
	"gridis/tenant"
)

// bootstrap creates a cluster with this server as its only member. Its first data is that of the single node that used
// the directory before, or in a new directory whatever fill loads.
func (n *Node) bootstrap(fill func() error) error {
	isNew, err := persist.IsNew(n.options.Dir)
	if err == nil && !isNew {
		err = n.loadSingleNode()
	}
	if err == nil {
		err = n.engine.ConfigureUsers()
	}
	if err == nil && isNew {
		err = fill()
	}
	if err != nil {
		return err
	}
	n.defineOperator(n.engine.Tenants)
	if err := n.writeInitialState(n.files); err != nil {
		return err
	}
	return persist.Remove(n.options.Dir)
}

// defineOperator gives the default tenant of a new cluster what the founder's settings say.
func (n *Node) defineOperator(tenants *tenant.Registry) {
	operator := tenants.Default()
	tx := operator.Store.NewTx(replay.Pacer{})
	_ = tx.Replay(store.AllShards, func() error {
		own := operator.Profile()
		if own.Placement != tenant.Spread {
			own.Placement = cmp.Or(n.options.Placement, tenant.Auto)
		}
		tenants.SetProfile(tx, operator, own)
		tenants.ResetOrigins(tx)
		// Store the default user, or a member that joins without requirepass would let anyone log in.
		if operator.NeedsPassword() {
			operator.Users.Set(tx, tenant.DefaultName, operator.DefaultUser().Rights())
		}
		return nil
	})
}

func (n *Node) loadSingleNode() error {
	stores := n.engine.Tenants.Stores()
	catalog, applier := batch.NewCatalog(stores), batch.Applier{Stores: stores, ShardFilter: batch.AllShards}
	err := persist.Visit(n.options.Dir, func(b []byte) error {
		_, err := catalog.Note(b)
		return err
	})
	if err == nil {
		err = catalog.Install()
	}
	if err != nil {
		return err
	}
	return persist.Visit(n.options.Dir, applier.Apply)
}

// writeInitialState saves all that the engine holds as the first snapshots of a new cluster. The identity file is
// written last, so a crash before then leaves a directory that belongs to no cluster.
func (n *Node) writeInitialState(dir disk.Dir) error {
	id := identity{Format: frame.Version, Name: newName(), Cluster: newName(), Member: 1, Founder: !n.options.Recover}
	first := &topology.Topology{Version: 1}
	founder, _ := first.Admit(id.Name, n.options.Addresses, n.options.Traits)
	addEvent(first, "joined", founder)
	first.Balance()

	for _, t := range n.engine.Tenants.All() {
		n.placementOf(t).restart()
	}
	stores := n.engine.Tenants.Stores().All()
	err := writeReplicas(dir, id.Member, first, sharedDefinitions(stores), func(partition int, write func([]byte) error) error {
		return snapshot.NewWalk(stores, n.partitions[partition].shardsOfStore, false).Run(context.Background(),
			write, func(whole func() bool) bool { return whole() })
	})
	if err == nil {
		err = id.write(dir)
	}
	if err != nil {
		return err
	}
	n.identity.Name, n.identity.Cluster, n.identity.Founder = id.Name, id.Cluster, id.Founder // clients may be reading the other fields
	n.lobby.publish(id)
	return nil
}

// writeReplicas gives a directory the replicas that a new cluster's topology has for a member, in place of what an earlier
// attempt has left. walk supplies each partition's data.
func writeReplicas(dir disk.Dir, member uint64, first *topology.Topology, definitions []byte, walk func(partition int, write func([]byte) error) error) error {
	names, err := dir.List()
	for _, name := range slices.DeleteFunc(names, func(name string) bool { return name == "lock" || name == identityFile }) {
		err = errors.Join(err, dir.Remove(name))
	}
	if err != nil {
		return err
	}
	var voters [][]uint64
	for _, g := range first.Groups {
		voters = append(voters, g.Replicas)
	}
	return consensus.Bootstrap(dir, member, voters, func(group int, add func([]byte) error) error {
		if group == topology.Definitions {
			return add(appendTopology(slices.Clone(definitions), first))
		}
		return walk(group, func(b []byte) error { return add(stamp{generation: 1}.append(b)) })
	})
}

func sharedDefinitions(stores []*store.Store) []byte {
	var w batch.Writer
	for _, s := range stores {
		w.Begin(s.Number())
		for _, sort := range s.Sorts() {
			if !sort.Shared {
				continue
			}
			for name, value := range sort.Stored() {
				w.Add(&store.Change{Op: store.OpDefine, Field: []byte(sort.Name), Key: []byte(name), Value: value})
			}
		}
		w.End()
	}
	return w.Bytes
}
