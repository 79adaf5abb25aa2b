package store

// Reseed replaces Options.Seed, and reports false if the store holds keys and so
// cannot. Every shard must be locked, and no Place may be made meanwhile or kept.
func (tx *Tx) Reseed(seed uint64) bool {
	for i := range tx.store.shards {
		for _, sp := range tx.store.shards[i].spaces() {
			if sp.keys.Len() > 0 {
				return false
			}
		}
	}
	tx.store.options.Seed = seed
	return true
}
