package store

import "gridis/store/alloc"

// Counts are running totals.
type Counts struct {
	Hits, Misses, Changes             int64 // first, to share a cache line with the shard's lock
	Expired, ExpiredElements, Evicted int64
}

func (c *Counts) add(other Counts) {
	c.Hits += other.Hits
	c.Misses += other.Misses
	c.Expired += other.Expired
	c.ExpiredElements += other.ExpiredElements
	c.Evicted += other.Evicted
	c.Changes += other.Changes
}

func (c *Counts) subtract(other Counts) {
	c.add(Counts{-other.Hits, -other.Misses, -other.Changes, -other.Expired, -other.ExpiredElements, -other.Evicted})
}

// Size describes a database.
type Size struct {
	Keys           int
	Expiring       int   // keys with a deadline
	ExpiringFields int   // hashes with a field that has one
	MeanTTLMillis  int64 // over the keys with a deadline, to the second
}

// Add adds other shards' part of the database.
func (s *Size) Add(other Size) {
	s.Expiring += other.Expiring
	if s.Expiring > 0 {
		s.MeanTTLMillis += int64(float64(other.MeanTTLMillis-s.MeanTTLMillis) * float64(other.Expiring) / float64(s.Expiring))
	}
	s.Keys += other.Keys
	s.ExpiringFields += other.ExpiringFields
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
func (tx *Tx) Counts() Counts { return tx.store.counts(tx.locked) }

func (s *Store) counts(locked Shards) (sum Counts) {
	for i := range locked.All() {
		sum.add(s.shards[i].counts)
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
