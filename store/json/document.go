package json

import (
	"encoding/binary"
	"slices"

	"gridis/store"
	"gridis/store/alloc"
	"gridis/store/pack"
)

// The changes that a document makes. Value is a packed value.
const (
	OpReplace = store.OpElement + iota // the document is Value, and keeps its deadline
	OpSplice                           // N items from the address in Field on give way to those of the container Value, if any
)

// A splice replaces some items of one container.
type splice struct {
	at      Address // of the first of them, whose position may be the container's length
	removed int
	added   Value // a packed container of the same kind, or Missing
}

// within is the splice as seen from the next container on its way.
func (s splice) within() splice { return splice{s.at[1:], s.removed, s.added} }

func (s splice) change() store.Change {
	field := make([]byte, 0, 16)
	for _, position := range s.at {
		field = binary.AppendUvarint(field, uint64(position))
	}
	return store.Change{Op: OpSplice, Kind: store.JSON, Field: field, Value: s.added.data, N: int64(s.removed)}
}

func spliceOf(c *store.Change) splice {
	s := splice{removed: int(c.N), added: Value{data: c.Value}}
	for rest := c.Field; len(rest) > 0; {
		position, size := pack.Uvarint(rest)
		s.at, rest = append(s.at, position), rest[size:]
	}
	return s
}

// Document is a key that holds a JSON document, or nothing. The values given to it must not point into the store.
type Document struct{ store.Entry }

// Open looks up a document.
func Open(tx *store.Tx, key []byte) (Document, error) {
	e, err := tx.Open(key, store.JSON)
	return Document{e}, err
}

// Root is the whole document, and Missing if there is none.
func (d *Document) Root() Value {
	if t := d.tree(); t != nil {
		return t.value()
	}
	return Value{data: d.Bytes()}
}

// Size is about the Size of the Root, but takes no time to find.
func (d *Document) Size() int {
	if t := d.tree(); t != nil {
		return t.bytes
	}
	return len(d.Bytes())
}

// Set replaces the value at an address. With the empty address, it also creates the document.
func (d *Document) Set(at Address, v Value) error {
	if len(at) == 0 {
		if len(v.data) > MaxBytes {
			return errTooLarge
		}
		d.replace(v)
		return nil
	}
	container := d.Root().At(at[:len(at)-1])
	name, _ := container.Item(at[len(at)-1])
	return d.spliceWithinLimits(splice{at, 1, single(container.Kind(), name, v)})
}

// AddMember gives the object at an address a last member, by a name that it lacks.
func (d *Document) AddMember(object Address, name []byte, v Value) error {
	return d.spliceWithinLimits(splice{object.Child(d.Root().At(object).Len()), 0, single(Object, name, v)})
}

// Insert puts the elements of an array into another, the first of them at an address.
func (d *Document) Insert(at Address, elements Value) error {
	return d.spliceWithinLimits(splice{at, 0, elements})
}

// Remove takes count items out of a container, from an address on.
func (d *Document) Remove(at Address, count int) {
	if count > 0 {
		d.splice(splice{at: at, removed: count})
	}
}

// Child returns the address of an item of the container at this one.
func (a Address) Child(position int) Address { return append(slices.Clip(a), position) }

// Apply repeats one of the document's changes.
func Apply(e store.Entry, c *store.Change) {
	d := Document{e}
	if c.Op == OpReplace {
		d.replace(Value{data: c.Value})
	} else {
		d.splice(spliceOf(c))
	}
}

func (d *Document) tree() *tree {
	t, _ := d.Object().(*tree)
	return t
}

func (d *Document) replace(v Value) {
	d.Record(&store.Change{Op: OpReplace, Kind: store.JSON, Value: v.data})
	d.Create(store.JSON)
	d.keep(v)
}

// keep stores a whole document, in the form that suits its size.
func (d *Document) keep(v Value) {
	switch {
	case needsNode(v):
		d.Tx().Work(len(v.data) / 32)
		d.BuildObject(len(v.data)/chunkBytes, func(heap *alloc.Heap) store.Object { return newTree(heap, d.Tx().Seed(), v) })
	case d.tree() != nil || len(d.Bytes()) > maxPackedBytes: // an undo then needs no copy
		d.Repack(len(v.data), func(payload []byte) { copy(payload, v.data) })
	default:
		copy(d.Splice(0, len(d.Bytes()), len(v.data)), v.data)
	}
}

func (d *Document) spliceWithinLimits(s splice) error {
	if len(s.at)-1+s.added.depth() > maxDepth {
		return errTooDeep
	}
	if over := d.Size() + len(s.added.data) - MaxBytes; over > 0 && (s.removed == 0 || over > d.Root().At(s.at).Size()) {
		return errTooLarge
	}
	d.splice(s)
	return nil
}

func (d *Document) splice(s splice) {
	const steps = 16 // for reading and packing a few containers
	d.Record(new(s.change()))
	d.Tx().Work(steps + s.removed + len(s.added.data)/32)
	t := d.tree()
	if t == nil {
		var room [maxPackedBytes]byte
		d.keep(Value{data: appendSpliced(room[:0], d.Root(), s)})
		return
	}
	if d.Tx().Undoable() {
		last := len(s.at) - 1
		removed := Value{data: appendSection(nil, t.value().At(s.at[:last]), s.at[last], s.removed)}
		undo := splice{slices.Clone(s.at), s.added.Len(), removed}
		d.Tx().OnUndo(len(removed.data)+8*len(s.at), func() { t.apply(undo) })
	}
	t.apply(s)
}
