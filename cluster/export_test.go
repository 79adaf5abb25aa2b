package cluster

// Prefer has this member hand a partition to another whenever it leads it, until the plan next changes.
func (n *Node) Prefer(partition int, leader uint64) {
	layout := layoutOf(n.definitions.currentPlan(), partition)
	layout.Leader = leader
	n.host.Group(partition).Arrange(layout)
}

// DelayProposals stops the member's consensus loop, as a slow disk does.
func (n *Node) DelayProposals() (release func()) {
	stopped, released := make(chan struct{}), make(chan struct{})
	for !n.host.Group(0).Mark().Follow(func() { close(stopped); <-released }) {
	}
	<-stopped
	return func() { close(released) }
}
