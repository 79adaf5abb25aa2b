package stream

import (
	"github.com/zeebo/xxh3"

	"gridis/store"
	"gridis/store/pack"
)

// The row of a group, a consumer, a producer or a token owns a cell with its name. In place of an
// ID its key has a handle: the hash of the name, and a serial number that is
// the scope of the rows that belong to it.

func (r row) handle() ID { return r.key().id }

func (r row) serial() uint64 { return r.handle().Sequence }

func (t *tree) name(r row) []byte {
	name, _ := pack.Next(t.heap.Bytes(r.cell()))
	return name
}

func (l *large) findNamed(t *tree, scope uint64, name []byte) row {
	hash := xxh3.HashSeed(name, l.seed)
	for r := t.after(key{scope, ID{Time: hash}}); r != nil && r.key().scope == scope && r.handle().Time == hash; r = t.after(r.key()) {
		if string(t.name(r)) == string(name) {
			return r
		}
	}
	return nil
}

// putNamed returns the row to be filled in, which it may have added.
func (l *large) putNamed(tx *store.Tx, t *tree, scope uint64, name []byte) (r row, added bool) {
	if r := l.findNamed(t, scope, name); r != nil {
		return t.edit(tx, r), false
	}
	ref, cell := t.heap.Alloc(pack.Size(len(name)))
	pack.Put(cell, name)
	l.lastSerial++
	r = t.add(tx, key{scope, ID{xxh3.HashSeed(name, l.seed), l.lastSerial}})
	r.setCell(ref)
	return r, true
}
