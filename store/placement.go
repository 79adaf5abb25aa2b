package store

// Placement is the partition that holds each of a tenant's shards. Changes to shards of one
// partition go in one log, and so commit together. Once shared it is never changed.
type Placement [ShardCount]uint8

// Partitions has a bit for each partition that holds one of some shards.
func (p *Placement) Partitions(shards Shards) (partitions uint32) {
	for i := range shards.All() {
		partitions |= 1 << p[i]
	}
	return partitions
}

// ShardsIn is the shards that some partitions hold, given as a bit for each.
func (p *Placement) ShardsIn(partitions uint32) (shards Shards) {
	for i, partition := range p {
		shards |= Shards(partitions>>partition&1) << i
	}
	return shards
}

// placement is a Placement, with what every transaction asks of it worked out.
type placement struct {
	Placement
	neighbours [ShardCount]Shards // those in the same partition as each
}

// SetPlacement says where the shards are from now on. On a member that leads a
// shard before or after, that shard's partition may change only under its lock.
func (s *Store) SetPlacement(p Placement) {
	if old := s.placement.Load(); old != nil && old.Placement == p {
		return
	}
	next := &placement{Placement: p}
	for i := range p {
		next.neighbours[i] = p.ShardsIn(1 << p[i])
	}
	s.placement.Store(next)
}

// Placement is what SetPlacement was last given. On a single node all shards are in partition 0.
func (s *Store) Placement() *Placement { return &s.placement.Load().Placement }

// Neighbours is the shards of the partition that holds the first of some shards.
func (s *Store) Neighbours(shards Shards) Shards {
	return s.placement.Load().neighbours[uint(shards.First())%ShardCount]
}

// Spans reports whether some shards are in more than one partition.
func (s *Store) Spans(shards Shards) bool { return !s.Neighbours(shards).Covers(shards) }
