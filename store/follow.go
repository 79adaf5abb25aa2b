package store

// Follow says whether the keys are a copy of another server's. If so, that server alone expires and evicts them: a key
// that is due stays until it is deleted, and only HoldExpiry hides it. It needs every shard.
func (tx *Tx) Follow(on bool) {
	tx.store.following.Store(on)
	tx.store.PostponeExpiry()
}

// Follows is what Follow was last given.
func (s *Store) Follows() bool { return s.following.Load() }

// HasCome reports whether a deadline that a command gives deletes the key or the field at once.
// In a copy that is up to the source, whose command may have been long on its way.
func (tx *Tx) HasCome(deadline int64) bool {
	return deadline <= tx.now && (deadline <= 0 || !tx.store.Follows())
}
