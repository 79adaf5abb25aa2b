package cluster

import (
	"cmp"
	"crypto/rand"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"gridis/persist"
	"gridis/persist/disk"
	"gridis/persist/frame"
)

// A member's files are in a subdirectory of the data directory.
const (
	subdirectory = "cluster"
	identityFile = "member"
)

// identity ties a directory to one member of one cluster.
type identity struct {
	Format int
	// Name is made before joining, so that a join that is cut short can be repeated.
	Name    string
	Cluster string `json:",omitempty"`
	Member  uint64 `json:",omitempty"`
	// Contacts are the peer addresses of the members that there were when it joined.
	Contacts map[uint64]string `json:",omitempty"`
	// Founder says that the directory began a cluster, rather than joining or recovering one.
	Founder bool `json:",omitempty"`
	// Second says that an older cluster has been heard calling this founder, and may do so again after a restart.
	Second bool `json:",omitempty"`
	// Charter is kept for the other founders, who may be yet to hear of it.
	Charter *charter `json:",omitempty"`
}

func newName() string {
	var name [20]byte // the length of a node ID in Redis Cluster
	rand.Read(name[:])
	return hex.EncodeToString(name[:])
}

func readIdentity(directory string) (identity, error) {
	path := filepath.Join(directory, identityFile)
	text, err := os.ReadFile(path)
	return parseIdentity(path, text, err)
}

// parseIdentity takes the outcome of reading an identity file. If there is none, it makes up a name.
func parseIdentity(path string, text []byte, err error) (id identity, _ error) {
	if errors.Is(err, fs.ErrNotExist) {
		return identity{Format: frame.Version, Name: newName()}, nil
	}
	if err == nil {
		err = json.Unmarshal(text, &id)
	}
	if err == nil {
		err = frame.CheckVersion(id.Format)
	}
	if err != nil {
		return id, fmt.Errorf("%s: %w", path, err)
	}
	return id, nil
}

func (id identity) write(dir disk.Dir) error {
	text, err := json.Marshal(id)
	return errors.Join(err, disk.WriteFile(dir, identityFile, text))
}

// CheckStandalone refuses a member's data directory to a single node.
func CheckStandalone(dir disk.Dir) error {
	id, err := readIdentity(dir.Path(subdirectory))
	if err == nil && id.Cluster != "" {
		err = fmt.Errorf("%s belongs to a member of a cluster: start it with --cluster-init or --cluster-join, as before", dir.Path(""))
	}
	return err
}

// identify reads this member's identity, or joins a cluster to get one. It leaves Cluster empty if
// Start is to bootstrap one.
func (n *Node) identify() (err error) {
	text, err := disk.ReadFile(n.files, identityFile)
	if n.identity, err = parseIdentity(n.files.Path(identityFile), text, err); err != nil {
		return err
	}
	switch belongs := n.identity.Cluster != ""; {
	case n.options.Recover && !belongs:
		return fmt.Errorf("%s is not the directory of a member, so there is nothing to recover", n.options.Dir.Path(""))
	case n.options.Import && belongs:
		return fmt.Errorf("--import needs a new data directory, and %s is in use", n.options.Dir.Path(""))
	case n.options.Recover:
		return nil
	case belongs:
		n.listen()
		if n.identity.Second {
			n.awaitCaller()
		}
		return n.checkSeeds()
	}
	isNew, err := persist.IsNew(n.options.Dir)
	if err != nil {
		return err
	}
	n.lobby.hold(n.options.Bootstrap)
	n.listen()
	seeds := func() []string { return n.options.Seeds }
	if n.options.Bootstrap {
		caller := n.awaitCaller()
		if caller == "" {
			n.identity.Member = 1
			return nil
		}
		if !isNew || n.options.Import {
			return fmt.Errorf("cannot found a cluster: that of %s has a member at this address; to join it, give an empty --dir and no --import", caller)
		}
		n.options.Logger.Warn("joining a cluster instead of founding one, because it has a member at this address", "peer", caller)
		seeds = func() []string { return []string{cmp.Or(n.lobby.recentCaller(), caller)} }
	}
	if !isNew {
		return fmt.Errorf("%s has a single node's data, which joining would lose: use --cluster-init to keep it, or another --dir", n.options.Dir.Path(""))
	}
	if err := n.identity.write(n.files); err != nil {
		return err
	}
	return n.join(seeds)
}

// awaitCaller gives a cluster that has a member at this address the time to call. It returns the caller's peer address, or "".
func (n *Node) awaitCaller() string {
	const wait = time.Second // five of a member's dials
	if !n.options.NewAddress {
		n.await(wait, func() bool { return n.lobby.recentCaller() != "" })
	}
	return n.lobby.recentCaller()
}

// assume stores a new member's identity, and only then lets others hear of it.
func (n *Node) assume(id identity) error {
	if err := id.write(n.files); err != nil {
		return err
	}
	n.identity = id
	n.lobby.publish(id)
	return nil
}
