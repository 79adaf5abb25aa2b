package store

import (
	"encoding/binary"
	"iter"
	"reflect"

	"gridis/store/alloc"
)

// Object is a pointer to a collection that has outgrown its key's record. It keeps its
// elements in cells of the heap that it was made with.
//
// That heap is at first the shard's. Past largeObject elements the store clones
// it, once, into a heap of its own, so that deleting it frees slabs instead of
// elements, and renaming it to another shard moves a pointer.
type Object interface {
	// Len is the number of elements.
	Len() int
	// Clone makes a deep copy in another heap.
	Clone(to *alloc.Heap) Object
	// Cells yields every cell that the object owns, and must allow each to be freed as it goes.
	Cells() iter.Seq[alloc.Ref]
	// Compact calls Relocate on the heap for a bounded number of cells, and
	// returns the cursor to go on from. Zero both starts and ends a pass.
	Compact(cursor uint64) uint64
}

// Charger is an Object that has memory on the Go heap which grows with it, and charges its heap for that.
type Charger interface {
	ChargedBytes() int64
}

const largeObject = 1024

type objectSlot struct {
	object Object
	own    *alloc.Heap // nil while the object is in the space's heap
}

// headerBytes is about what an object holds on the Go heap: itself, its slot, and the head of a table.
func (s objectSlot) headerBytes() int64 {
	const otherBytes = 128
	if s.object == nil {
		return 0
	}
	return int64(reflect.TypeOf(s.object).Elem().Size()) + otherBytes
}

func (s objectSlot) chargedBytes() int64 {
	if charger, is := s.object.(Charger); is {
		return charger.ChargedBytes()
	}
	return 0
}

func (s objectSlot) free(shared *alloc.Heap) {
	switch {
	case s.own != nil:
		s.own.Release()
	case s.object != nil:
		shared.Charge(-s.chargedBytes())
		for ref := range s.object.Cells() {
			shared.Free(ref)
		}
	}
}

// cloneFor copies the object for use in sp.
func (s objectSlot) cloneFor(sp *space, usage *alloc.Usage) objectSlot {
	if s.object.Len() <= largeObject {
		return objectSlot{object: s.object.Clone(sp.heap)}
	}
	own := alloc.New(usage)
	return objectSlot{s.object.Clone(own), own}
}

// objects numbers a space's objects, because records cannot hold pointers.
type objects struct {
	heap   *alloc.Heap // the space's, which is charged for their headers
	slots  []objectSlot
	vacant []uint32
	large  map[uint32]struct{} // those with a heap of their own
}

func (o *objects) add(slot objectSlot) uint32 {
	id := uint32(len(o.slots))
	if last := len(o.vacant) - 1; last >= 0 {
		id, o.vacant = o.vacant[last], o.vacant[:last]
	} else {
		o.slots = append(o.slots, objectSlot{})
	}
	o.swap(id, slot)
	return id
}

func (o *objects) swap(id uint32, slot objectSlot) objectSlot {
	old := o.slots[id]
	o.slots[id] = slot
	o.heap.Charge(slot.headerBytes() - old.headerBytes())
	delete(o.large, id)
	if slot.own != nil {
		if o.large == nil {
			o.large = map[uint32]struct{}{}
		}
		o.large[id] = struct{}{}
	}
	return old
}

func (o *objects) remove(id uint32) objectSlot {
	old := o.swap(id, objectSlot{})
	o.vacant = append(o.vacant, id)
	if len(o.vacant) == len(o.slots) {
		*o = objects{heap: o.heap}
	}
	return old
}

// Object returns the entry's object, or nil if the entry is packed or missing.
// It is good until the transaction commits.
func (e *Entry) Object() Object {
	if r := e.current(); r == nil || !r.isObject() {
		return nil
	}
	return e.objectSlot().object
}

// SetObject gives an existing entry an object, made in its Heap, in place of
// its payload. This is a change of form only, so it is not recorded.
func (e *Entry) SetObject(object Object) {
	e.putObject(e.current().header(), objectSlot{object: object})
}

// BuildObject is SetObject for one that may be large from the start. length is about what its Len will be.
func (e *Entry) BuildObject(length int, build func(*alloc.Heap) Object) {
	if length <= largeObject {
		e.SetObject(build(e.Heap()))
		return
	}
	own := alloc.New(&e.shard.usage)
	e.putObject(e.current().header(), objectSlot{build(own), own})
}

// Repack is the reverse of SetObject: the entry's object gives way to a payload
// of this length. fill writes that payload, and may still read the object.
func (e *Entry) Repack(length int, fill func(payload []byte)) {
	h := e.current().header()
	h.object = false
	ref, payload := e.newRecord(h, length)
	fill(payload)
	e.install(ref, false)
}

// Heap is where an existing entry's new Object belongs.
func (e *Entry) Heap() *alloc.Heap { return e.space().heap }

// MemoryUsage is the number of bytes that the entry occupies.
func (e *Entry) MemoryUsage() int64 {
	const slotBytes = 8
	bytes := int64(slotBytes + len(e.current()))
	if e.Object() == nil {
		return bytes
	}
	slot := e.objectSlot()
	bytes += slot.headerBytes()
	if slot.own != nil {
		return bytes + slot.own.Usage().Used
	}
	for ref := range slot.object.Cells() {
		bytes += int64(len(e.Heap().Bytes(ref)))
	}
	return bytes + slot.chargedBytes()
}

func (e *Entry) objectSlot() objectSlot {
	return e.space().objects.slots[binary.LittleEndian.Uint32(e.payload)]
}

func (e *Entry) putObject(h header, slot objectSlot) {
	h.object = true
	ref, payload := e.newRecord(h, 4)
	binary.LittleEndian.PutUint32(payload, e.space().objects.add(slot))
	e.install(ref, false)
}

// outgrown is an object that may need a heap of its own when the transaction
// ends. Moving it sooner would pull it from under handlers and undo steps.
type outgrown struct {
	shard *shard
	space *space
	db    int
	id    uint32
}

func (e *Entry) watchGrowth() {
	if slot := e.objectSlot(); slot.own == nil && slot.object.Len() >= largeObject {
		o := outgrown{e.shard, e.space(), e.db, e.record.objectID()}
		if n := len(e.tx.outgrown); n == 0 || e.tx.outgrown[n-1] != o {
			e.tx.outgrown = append(e.tx.outgrown, o)
		}
	}
}

func (o outgrown) moveToOwnHeap() {
	objects := &o.space.objects
	if o.shard.space(o.db) != o.space || int(o.id) >= len(objects.slots) {
		return
	}
	if slot := objects.slots[o.id]; slot.object != nil && slot.own == nil && slot.object.Len() > largeObject {
		objects.swap(o.id, slot.cloneFor(o.space, &o.shard.usage)).free(o.space.heap)
	}
}
