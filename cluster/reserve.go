package cluster

import (
	"time"

	"gridis/persist"
)

// This file maintains the disk space that a member reserves, so that it can still delete data when the disk is full.

// Trouble implements instance.Saver.
func (n *Node) Trouble() *persist.Trouble {
	switch {
	case n.bootstrapping.Load():
		return &persist.Trouble{Loading: true}
	case n.isSecond.Load():
		return &persist.Trouble{Unavailable: errSecondCluster}
	case n.reserve.Short():
		return &persist.Trouble{Refusal: persist.ErrFull, MayFree: true}
	}
	return nil
}

// maintainReserve resizes the reserve as the data changes. While the disk is too full for it, it compacts the log, so
// that deleted keys free space.
func (n *Node) maintainReserve() {
	const period, rest = 200 * time.Millisecond, time.Second
	var short bool
	var compactedAt time.Time
	var compactedLogBytes int64
	n.every(period, nil, func() {
		if short && n.Saves().LogBytes != compactedLogBytes && time.Since(compactedAt) >= rest {
			_ = n.Save().Wait() // a failure has been logged
			compactedAt, compactedLogBytes = time.Now(), n.Saves().LogBytes
		}
		// Until the replicas are loaded, memory says nothing of the data's size.
		if n.isLoaded() {
			n.reserve.Resize(n.Saves().NextSnapshotBytes(n.engine.Tenants.Stores()))
		}
		if short == n.reserve.Short() {
			return
		}
		short = !short
		if short {
			n.options.Logger.Error("the disk is full, so this member refuses writes that add data, and leads only what no other can")
		}
		n.engine.Tenants.RefreshRoles()
		n.view.notifyChanged()
	})
}

func (n *Node) isLoaded() bool {
	for _, p := range n.partitions {
		if status := p.group.Status(); status.Applied == 0 && status.Commit > 0 {
			return false
		}
	}
	return true
}
