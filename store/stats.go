package store

import "gridis/store/alloc"

// Counts are running totals.
type Counts struct {
	Hits, Misses             int64
	Expired, ExpiredElements int64
	Evicted, Changes         int64
}

// Size describes a database.
type Size struct {
	Keys           int
	Expiring       int   // keys with a deadline
	ExpiringFields int   // keys with an element that has one
	MeanTTLMillis  int64 // over the keys with a deadline, to the second
}

// Size measures a database's part in the locked shards.
func (tx *Tx) Size(db int) (size Size) {
	var deadlineSum int64
	for i := range tx.locked.All() {
		if sp := tx.store.shards[i].space(db); sp != nil {
			size.Keys += sp.keys.Len()
			size.Expiring += sp.expiring
			size.ExpiringFields += sp.expiringFields
			deadlineSum += sp.deadlineSum
		}
	}
	if size.Expiring > 0 {
		size.MeanTTLMillis = max(deadlineSum/int64(size.Expiring)*1000-tx.now, 0)
	}
	return size
}

// Counts sums the locked shards' totals.
func (tx *Tx) Counts() (sum Counts) {
	for i := range tx.locked.All() {
		c := &tx.store.shards[i].counts
		sum.Hits += c.Hits
		sum.Misses += c.Misses
		sum.Expired += c.Expired
		sum.ExpiredElements += c.ExpiredElements
		sum.Evicted += c.Evicted
		sum.Changes += c.Changes
	}
	return sum
}

// ResetCounts zeroes the locked shards' totals, except Changes.
func (tx *Tx) ResetCounts() {
	for i := range tx.locked.All() {
		c := &tx.store.shards[i].counts
		*c = Counts{Changes: c.Changes}
	}
}

// Usage sums the locked shards' memory.
func (tx *Tx) Usage() (sum alloc.Usage) {
	for i := range tx.locked.All() {
		sum.Used += tx.store.shards[i].usage.Used
		sum.Held += tx.store.shards[i].usage.Held
	}
	return sum
}
