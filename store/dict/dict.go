// Package dict is the large form of hashes and sets: a table of pairs, one to a cell.
package dict

import (
	"bytes"
	"iter"
	"math"

	"github.com/zeebo/xxh3"

	"gridis/store"
	"gridis/store/alloc"
	"gridis/store/pack"
	"gridis/store/table"
)

// Dict is a store.Object. The pairs that it returns point into its cells, so
// they are good until it changes, and are not to be passed to Put.
type Dict struct {
	pairs     table.Table
	deadlines table.Deadlines
	seed      uint64
}

// New returns an empty Dict.
func New(heap *alloc.Heap, seed uint64) *Dict { return &Dict{pairs: table.New(heap), seed: seed} }

// Len is the number of pairs.
func (d *Dict) Len() int { return d.pairs.Len() }

// Get looks up a field.
func (d *Dict) Get(field []byte) (pack.Pair, bool) {
	if _, ref := d.find(field); ref != 0 {
		return d.pair(ref), true
	}
	return pack.Pair{}, false
}

// Put adds or replaces a pair, and reports whether its field is new.
func (d *Dict) Put(p pack.Pair) bool {
	hash, old := d.find(p.Field)
	heap := d.pairs.Heap()
	if old != 0 && alloc.Fits(p.Size(), heap.Bytes(old)) {
		p.Put(heap.Bytes(old))
	} else {
		ref, cell := heap.Alloc(p.Size())
		p.Put(cell)
		if old == 0 {
			d.pairs.Insert(hash, ref)
		} else {
			d.pairs.Replace(hash, old, ref)
			heap.Free(old)
		}
	}
	if p.Deadline != 0 {
		d.deadlines.Note(&d.pairs, hash, p.Deadline)
	}
	return old == 0
}

// Remove reports whether the field was there.
func (d *Dict) Remove(field []byte) bool {
	hash, ref := d.find(field)
	if ref != 0 {
		d.pairs.Remove(hash, ref)
		d.pairs.Heap().Free(ref)
	}
	return ref != 0
}

// SaveForUndo lets tx put field back as it is now. It comes before each Put or Remove.
func (d *Dict) SaveForUndo(tx *store.Tx, field []byte) {
	if !tx.Undoable() {
		return
	}
	if old, found := d.Get(field); found {
		saved := old.Clone()
		tx.OnUndo(saved.Size(), func() { d.Put(saved) })
	} else {
		absent := bytes.Clone(field)
		tx.OnUndo(len(absent), func() { d.Remove(absent) })
	}
}

// Scan visits about count pairs from cursor on, and returns the next cursor, or 0 at the end.
func (d *Dict) Scan(cursor uint64, count int, visit func(pack.Pair)) uint64 {
	if cursor > math.MaxUint32 {
		return 0
	}
	return uint64(d.pairs.Scan(uint32(cursor), count, func(slot table.Slot) { visit(d.pair(slot.Ref())) }))
}

// All yields every pair.
func (d *Dict) All() iter.Seq[pack.Pair] {
	return func(yield func(pack.Pair) bool) {
		for slot := range d.pairs.From(0) {
			if !yield(d.pair(slot.Ref())) {
				return
			}
		}
	}
}

// Random returns any pair, each equally likely. The Dict must not be empty.
func (d *Dict) Random() pack.Pair { return d.pair(d.pairs.Random().Ref()) }

// Earliest is a time before which no pair is due, or table.Never.
func (d *Dict) Earliest() int64 { return d.deadlines.Earliest() }

// TakeDue returns copies of some pairs that are due, which the caller must remove.
func (d *Dict) TakeDue(now int64) []pack.Pair {
	var due []pack.Pair
	for _, slot := range d.deadlines.TakeDue(nil, &d.pairs, now, d.deadline) {
		due = append(due, d.pair(slot.Ref()).Clone())
	}
	return due
}

// Clone implements store.Object.
func (d *Dict) Clone(to *alloc.Heap) store.Object {
	clone := &Dict{pairs: table.New(to), deadlines: d.deadlines.Clone(), seed: d.seed}
	d.pairs.CopyTo(&clone.pairs)
	return clone
}

// Cells implements store.Object.
func (d *Dict) Cells() iter.Seq[alloc.Ref] { return d.pairs.Cells() }

// Compact implements store.Object.
func (d *Dict) Compact(cursor uint64) uint64 {
	return uint64(d.pairs.Compact(uint32(cursor), func(_, _ alloc.Ref) {}))
}

func (d *Dict) find(field []byte) (uint32, alloc.Ref) {
	hash := uint32(xxh3.HashSeed(field, d.seed))
	return hash, d.pairs.Find(hash, func(ref alloc.Ref) bool { return string(d.pair(ref).Field) == string(field) })
}

func (d *Dict) pair(ref alloc.Ref) pack.Pair {
	p, _ := pack.NextPair(d.pairs.Heap().Bytes(ref))
	return p
}

func (d *Dict) deadline(ref alloc.Ref) int64 {
	if deadline := d.pair(ref).Deadline; deadline != 0 {
		return deadline
	}
	return table.Never
}
