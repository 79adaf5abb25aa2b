package cluster

import (
	"gridis/cluster/txn"
	"gridis/internal/skew"
	"gridis/persist/disk"
)

// Seams let a simulation stand in for a member's machine, along with the Dial and Listeners of Options.
// The zero value is the real machine.
type Seams struct {
	// Files takes the place of the member's subdirectory of Options.Dir.
	Files disk.Dir
	// Clock is for dates and leases. Time-outs that only decide when to give up or try again follow Go's clock.
	Clock *skew.Clock
	// Plaintext leaves TLS out, and with it the check of the secret.
	Plaintext bool
	// Deliver is given each of Raft's and gossip's messages as it arrives. They
	// may be lost, repeated and reordered, so it may call receive at any time, and any number of times.
	Deliver func(from uint64, message []byte, receive func(message []byte))
	// Moving is called by the member that moves shards, before each step. It may take any time.
	Moving func(MoveStep)
	// Committing is called by the coordinator of a transaction across partitions, before each step. It may take any time.
	Committing func(txn.Action)
}

// openFiles locks the directory of the member's own files.
func (n *Node) openFiles() error {
	n.files, n.closeFiles = n.options.Seams.Files, func() error { return nil }
	if n.files != nil {
		return nil
	}
	dir, err := disk.OpenLocked(n.options.Dir.Path(subdirectory))
	n.files, n.closeFiles = dir, dir.Close
	return err
}
