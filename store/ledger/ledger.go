// Package ledger keeps small named records beside a tenant's keys, out of sight of every command on those.
//
// A record belongs to the shard of its name, and is a definition of that shard. So it is logged, undone, replicated,
// put in snapshots and moved as a key is, but is never evicted, listed or notified. It may have a deadline.
package ledger

import (
	"iter"
	"sync/atomic"

	"github.com/tidwall/btree"

	"gridis/store"
	"gridis/store/codec"
)

// Record is missing if its Value is empty. A Deadline, unless 0, is the last millisecond before it is due.
type Record struct {
	Name, Value string
	Deadline    int64
}

func (r Record) bytes() int64 {
	const overhead = 2 * 56 // a place in each tree
	if r.Value == "" {
		return 0
	}
	return int64(overhead + len(r.Name) + len(r.Value))
}

func (r Record) encode() []byte {
	if r.Value == "" {
		return nil
	}
	return append(codec.Record(nil).Int(r.Deadline), r.Value...)
}

// Ledger is one sort of record. Using a record needs its shard's lock.
type Ledger struct {
	// Changing, if not nil, hears of each change before it is made, also in a replay. It does not hear of an undo.
	Changing func(tx *store.Tx, old, next Record)

	sort   string
	store  *store.Store
	shards [store.ShardCount]atomic.Pointer[shard] // nil until it has had a record
	bytes  atomic.Int64
}

type shard struct {
	byName, byDeadline *btree.BTreeG[Record]
	earliest           atomic.Int64 // or 0
}

func newShard() *shard {
	options := btree.Options{NoLocks: true}
	return &shard{
		byName: btree.NewBTreeGOptions(func(a, b Record) bool { return a.Name < b.Name }, options),
		byDeadline: btree.NewBTreeGOptions(func(a, b Record) bool {
			return a.Deadline < b.Deadline || a.Deadline == b.Deadline && a.Name < b.Name
		}, options),
	}
}

// Open has a store keep the ledger's records, as definitions of a sort.
func (l *Ledger) Open(s *store.Store, sort string) {
	l.store, l.sort = s, sort
	s.Keep(store.Sort{Name: sort, Portable: true, Definitions: l, Frozen: l.frozen, Wipe: l.wipe})
}

// Bytes is the memory that the records hold. It needs no lock.
func (l *Ledger) Bytes() int64 { return l.bytes.Load() }

// Get returns a record, which may be missing, or due.
func (l *Ledger) Get(name []byte) (r Record) {
	if l.Bytes() == 0 {
		return r
	}
	if sh := l.shards[store.ShardOf(name).First()].Load(); sh != nil {
		r, _ = sh.byName.Get(Record{Name: string(name)})
	}
	return r
}

// Put replaces a record, or with no Value deletes it.
func (l *Ledger) Put(tx *store.Tx, r Record) {
	tx.Borrow(len(r.Value))
	l.replace(tx, r)
	tx.Define(l.sort, r.Name, r.encode())
}

func (l *Ledger) replace(tx *store.Tx, r Record) {
	old := l.Get([]byte(r.Name))
	old.Name = r.Name
	if l.Changing != nil {
		l.Changing(tx, old, r)
	}
	if tx.Undoable() {
		tx.OnUndo(0, func() { l.swap(r, old) })
	}
	l.swap(old, r)
}

func (l *Ledger) swap(old, r Record) {
	place := &l.shards[store.ShardOf([]byte(r.Name)).First()]
	if place.Load() == nil {
		place.Store(newShard())
	}
	sh := place.Load()
	sh.byName.Delete(old)
	sh.byDeadline.Delete(old)
	if r.Value != "" {
		sh.byName.Set(r)
	}
	if r.Value != "" && r.Deadline != 0 {
		sh.byDeadline.Set(r)
	}
	first, _ := sh.byDeadline.Min()
	sh.earliest.Store(first.Deadline)
	l.bytes.Add(r.bytes() - old.bytes())
}

// In lists a shard's records.
func (l *Ledger) In(shard int) []Record {
	if sh := l.shards[shard].Load(); sh != nil {
		return sh.byName.Items()
	}
	return nil
}

// Clear deletes the records of the locked shards.
func (l *Ledger) Clear(tx *store.Tx) {
	for shard := range tx.Locked().All() {
		for _, r := range l.In(shard) {
			l.Put(tx, Record{Name: r.Name})
		}
	}
}

// Deadlines counts those of a shard's records that have one.
func (l *Ledger) Deadlines(shard int) int {
	if sh := l.shards[shard].Load(); sh != nil {
		return sh.byDeadline.Len()
	}
	return 0
}

// Due is the shards that have a record whose deadline has passed. It needs no lock.
func (l *Ledger) Due(now int64) (shards store.Shards) {
	for i := 0; i < store.ShardCount && l.Bytes() != 0; i++ {
		if sh := l.shards[i].Load(); sh != nil && sh.isDue(now) {
			shards |= 1 << i
		}
	}
	return shards
}

func (sh *shard) isDue(now int64) bool {
	earliest := sh.earliest.Load()
	return earliest != 0 && earliest < now
}

// LapseSome replaces some of a shard's records that are due by what lapse makes of them, if the shard is led. It reports whether there are more.
func (l *Ledger) LapseSome(tx *store.Tx, shard int, lapse func(Record) Record) (more bool) {
	const batch = 128
	sh := l.shards[shard].Load()
	if sh == nil || !tx.Led().Covers(1<<shard) {
		return false
	}
	for n := 0; n < batch && sh.isDue(tx.Now()); n++ {
		first, _ := sh.byDeadline.Min()
		l.Put(tx, lapse(first))
	}
	return sh.isDue(tx.Now())
}

// Restore implements store.Definitions.
func (l *Ledger) Restore(tx *store.Tx, name string, value []byte) error {
	r, in := Record{Name: name}, codec.Read(value)
	if len(value) > 0 {
		r.Deadline, r.Value = in.Int(), string(in.Rest())
	}
	l.replace(tx, r)
	return in.Err()
}

// Stored implements store.Definitions.
func (l *Ledger) Stored() iter.Seq2[string, []byte] {
	return func(yield func(string, []byte) bool) {
		if l.everHeldAny() {
			var frozen iter.Seq2[string, []byte]
			l.store.Settled(func() { frozen = l.frozen(store.AllShards) })
			frozen(yield)
		}
	}
}

func (l *Ledger) everHeldAny() bool {
	for i := range l.shards {
		if l.shards[i].Load() != nil {
			return true
		}
	}
	return false
}

// frozen is store.Sort.Frozen.
func (l *Ledger) frozen(locked store.Shards) iter.Seq2[string, []byte] {
	var copies []*btree.BTreeG[Record]
	for i := range locked.All() {
		if sh := l.shards[i].Load(); sh != nil {
			copies = append(copies, sh.byName.Copy())
		}
	}
	return func(yield func(string, []byte) bool) {
		for _, records := range copies {
			for it := records.Iter(); it.Next(); {
				if !yield(it.Item().Name, it.Item().encode()) {
					return
				}
			}
		}
	}
}

func (l *Ledger) wipe(tx *store.Tx) {
	for i := range tx.Locked().All() {
		for _, r := range l.In(i) {
			l.bytes.Add(-r.bytes())
		}
		l.shards[i].Store(nil)
	}
}
