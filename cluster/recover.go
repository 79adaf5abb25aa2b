package cluster

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"gridis/cluster/consensus"
	"gridis/cluster/topology"
	"gridis/engine"
	"gridis/persist/batch"
	"gridis/persist/disk"
	"gridis/store"
	"gridis/store/replay"
)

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
