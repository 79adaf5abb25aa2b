package store

import (
	"iter"

	"github.com/zeebo/xxh3"

	"gridis/store/alloc"
	"gridis/store/table"
)

// Annex is data derived from one shard's part of one database, such as indexes.
// It stays with the keys through a flush or a swap, and the undoing of either.
type Annex interface {
	// CompactSome takes one short step towards giving back sparse slabs, and reports whether it found any to take.
	CompactSome() bool
	// Release frees the annex, because its keys are gone.
	Release()
}

// DBSlice is one shard's part of one database. It is good for as long as the shard is locked.
type DBSlice struct {
	DB, Shard int
	tx        *Tx
	space     *space
}

// DBSlice returns a locked shard's part of a database, unless that was never written.
func (tx *Tx) DBSlice(db, shardIndex int) (DBSlice, bool) {
	sp := tx.store.shards[shardIndex].space(db)
	return DBSlice{db, shardIndex, tx, sp}, sp != nil
}

// DBSlices yields the locked shards' parts of every database.
func (tx *Tx) DBSlices() iter.Seq[DBSlice] {
	return func(yield func(DBSlice) bool) {
		for i := range tx.locked.All() {
			for db := range tx.store.shards[i].spaces() {
				if p, written := tx.DBSlice(db, i); written && !yield(p) {
					return
				}
			}
		}
	}
}

// DBSlice returns the part that the entry belongs in, unless that was never written.
func (e *Entry) DBSlice() (DBSlice, bool) { return e.tx.DBSlice(e.db, int(e.shardIndex)) }

// Len is the number of keys.
func (p DBSlice) Len() int { return p.space.keys.Len() }

// Annex is what SetAnnex was given, or nil.
func (p DBSlice) Annex() Annex { return p.space.annex }

// SetAnnex gives the part its annex.
func (p DBSlice) SetAnnex(a Annex) { p.space.annex = a }

// Account is where an annex's memory is charged.
func (p DBSlice) Account() *alloc.Usage { return &p.tx.store.shards[p.Shard].usage }

// ElementsDue reports whether looking an entry up might change it without deleting it.
func (p DBSlice) ElementsDue() bool {
	return p.space.expiringFields > 0 && p.space.deadlines.Earliest() < p.tx.now
}

// HasDeadlines reports whether any of its entries or their elements have one.
func (p DBSlice) HasDeadlines() bool { return p.space.expiring+p.space.expiringFields > 0 }

// Stored is like Tx.Scan within the part, but expires nothing: it also visits what is due.
func (p DBSlice) Stored(position uint32, count int, visit func(*Entry)) uint32 {
	var e Entry
	return p.space.keys.Scan(position, count, func(slot table.Slot) {
		e = p.tx.entryAt(p.Shard, p.DB, slot)
		visit(&e)
	})
}

// Prefetch starts loading what lookups of keys that belong in the part will read, and fills a place for each.
func (p DBSlice) Prefetch(places []Place, keys [][]byte) {
	for i, key := range keys {
		places[i] = Place{key: key, hash: p.hash(key), shard: uint8(p.Shard)}
	}
	p.tx.store.Prefetch(p.DB, places[:len(keys)])
}

// Find is Tx.Peek for a key of the part, but expires nothing.
func (p DBSlice) Find(key []byte) Entry {
	e := Entry{tx: p.tx, shard: &p.tx.store.shards[p.Shard], key: key, db: p.DB, hash: p.hash(key), shardIndex: uint8(p.Shard)}
	e.load()
	return e
}

// Peek is Tx.Peek for a place that Prefetch has filled.
func (p DBSlice) Peek(e *Entry, place *Place) { p.tx.peekAt(e, p.DB, place) }

func (p DBSlice) hash(key []byte) uint32 { return uint32(xxh3.HashSeed(key, p.tx.Seed())) }
