package store

// Settled runs view between transactions, so that it sees nothing that is yet to
// be logged or may be undone. It must be brief, and the caller must hold no shard.
func (s *Store) Settled(view func()) {
	for i := range s.shards {
		s.shards[i].lock.wait(nil, nil)
	}
	defer s.unlock(AllShards)
	view()
}
