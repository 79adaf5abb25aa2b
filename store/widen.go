package store

// Widen adds shards to the transaction under way, if it can without waiting: they may be out of order.
// It also fails if the shards' leadership, or what must be recorded of changes, is no longer as it was at Lock,
// or if they have been written at a later time than the transaction's, whose clock would then seem to run backwards.
func (tx *Tx) Widen(shards Shards) bool {
	var taken Shards
	later := false
	for i := range (shards &^ tx.locked).All() {
		if tx.heldUp&(1<<i) != 0 || !tx.store.shards[i].lock.tryLock() {
			break
		}
		taken |= 1 << i
		later = later || tx.store.shards[i].writtenAfter(tx.now)
	}
	if later || !(tx.locked | taken).Covers(shards) || tx.store.Led() != tx.led || tx.store.placement.Load() != tx.placement || !tx.lockedWith.covers(tx.store.demanded()) {
		tx.store.unlock(taken)
		return false
	}
	before := tx.Usage().Used
	tx.locked |= taken
	tx.widenedBytes += tx.Usage().Used - before
	tx.countsBefore.add(tx.store.counts(taken))
	return true
}

// writtenAfter allows for clocks that lag by a millisecond.
func (sh *shard) writtenAfter(now int64) bool {
	const longestTransaction = 1 << 20 // what seems further ahead is from an earlier turn of the 32 bits
	ahead := sh.writtenAt - uint32(now)
	return sh.writtenAt != 0 && 1 < ahead && ahead < longestTransaction
}

// UsedBytes is for measuring growth: the difference of two readings is what the transaction has added between them, even if it has widened.
func (tx *Tx) UsedBytes() int64 { return tx.Usage().Used - tx.widenedBytes }
