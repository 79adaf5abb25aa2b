package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"gridis/cluster/consensus"
	"gridis/cluster/topology"
	"gridis/engine"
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

// Recover makes a new cluster, of this member alone, from what it has and what the
// directories named survivor-* beside its own have. It returns the partitions that none of them has, which are now empty.
func (n *Node) Recover(e *engine.Engine) (lost []int, err error) {
	n.engine = e
	if n.options.AcceptLogLoss {
		if err := consensus.AcceptLogLoss(n.files, topology.Groups, n.options.Logger); err != nil {
			return nil, err
		}
	}
	dirs, top := []disk.Dir{n.files}, n.options.Dir
	paths, _ := filepath.Glob(top.Path("survivor-*")) // the pattern is well formed
	for _, path := range paths {
		if id, err := readIdentity(path); err != nil || id.Cluster != n.identity.Cluster {
			return nil, errors.Join(err, fmt.Errorf("%s is not the directory named %s of a member of this cluster", path, subdirectory))
		}
		dir, err := disk.OpenLocked(path)
		if err != nil {
			return nil, err
		}
		defer dir.Close()
		dirs = append(dirs, dir)
	}
	catalog := batch.NewCatalog(e.Tenants.Stores())
	lost, err = consensus.Recover(dirs, topology.Groups, func(group int, data []byte) (err error) {
		if group == topology.Definitions {
			_, err = catalog.Note(data)
			return err
		}
		return n.partitions[group].applyChanges(data)
	}, func(group int) error {
		if group == topology.Definitions {
			err := catalog.Install()
			n.placementOf(e.Tenants.Default()).followOrigin()
			return err
		}
		return nil
	})
	for pl := range n.placements.all {
		err = errors.Join(err, pl.takeReleased())
	}
	if err != nil || slices.Contains(lost, topology.Definitions) {
		return nil, errors.Join(err, errors.New("there is nothing here to recover from"))
	}
	for _, t := range e.Tenants.All() {
		if intents, decisions := t.Intents.Contents(); t.Store.Spans(store.AllShards) {
			n.options.Logger.Warn("a tenant is in several partitions: if one of them is lost or behind, a transaction across them may be kept in part",
				"tenant", t.Name, "open_intents", len(intents), "open_decisions", len(decisions))
		}
	}
	return lost, n.replaceFiles()
}

func (n *Node) replaceFiles() error {
	top, next := n.options.Dir, subdirectory+".new"
	tenants := n.engine.Tenants
	tx := tenants.Default().Store.NewTx(replay.Pacer{})
	_ = tx.Replay(store.AllShards, func() error { tenants.ResetOrigins(tx); return nil })
	dir, err := disk.OpenLocked(top.Path(next))
	if err != nil {
		return err
	}
	if err := errors.Join(n.writeInitialState(dir), dir.Close()); err != nil {
		return err
	}
	old := subdirectory + ".before-" + time.Now().UTC().Format("20060102-150405")
	if err := os.Rename(top.Path(subdirectory), top.Path(old)); err != nil {
		return err
	}
	return errors.Join(top.Rename(next, subdirectory), top.Sync())
}
