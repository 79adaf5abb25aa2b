package json

import (
	"errors"
	"math/bits"

	"github.com/zeebo/xxh3"

	"gridis/store"
	"gridis/store/pack"
)

// The limits of a document. Redis loads none that is deeper.
const (
	maxDepth = 127
	MaxBytes = 512 << 20
)

// The errors for passing them.
var (
	errTooDeep  = errors.New("recursion limit exceeded: a JSON document has at most 127 levels")
	errTooLarge = errors.New("a JSON document may take at most 512 MB")
)

// Builder makes one Value from its parts in order, in a transaction's working memory.
// In an object, each value needs a Name first. Text must be UTF-8, and numbers finite.
type Builder struct {
	tx   *store.Tx
	data []byte
	open []opening
	err  error
}

// An opening is a container that has yet to End.
type opening struct {
	start, count int
	named        bool
}

// NewBuilder returns one with room for so many bytes.
func NewBuilder(tx *store.Tx, bytes int) Builder {
	return Builder{tx: tx, data: store.Grow[byte](tx, nil, bytes+framingBytes)}
}

// framingBytes is enough for any number, or for the head of a string or a container.
const framingBytes = 16

// Add adds a value.
func (b *Builder) Add(v Value) { b.data = appendValue(b.item(v.Size()), v) }

// Int adds an Integer.
func (b *Builder) Int(n int64) { b.data = appendInt(b.item(0), n) }

// Uint adds an Integer.
func (b *Builder) Uint(n uint64) { b.data = appendUint(b.item(0), n) }

// Float adds a Number.
func (b *Builder) Float(f float64) { b.data = appendFloat(b.item(0), f) }

// String adds a String.
func (b *Builder) String(text []byte) {
	b.data = append(appendStringHead(b.item(len(text)), len(text)), text...)
}

// Name starts a member of an object.
func (b *Builder) Name(name []byte) { b.data = pack.Append(b.withRoom(len(name)), name) }

// Begin starts an Array or an Object.
func (b *Builder) Begin(kind Kind) {
	if len(b.open) == maxDepth {
		b.err = errTooDeep
	}
	start := len(b.item(0))
	b.data, b.open = openContainer(b.data, kind), append(b.open, opening{start, 0, kind == Object})
}

// End ends the latest container. Of members with one name, it keeps the place of the first and the value of the last.
func (b *Builder) End() {
	last := len(b.open) - 1
	o := b.open[last]
	b.open = b.open[:last]
	if o.named && o.count > 1 && b.err == nil {
		o.count = b.dropRepeats(o)
	}
	b.tx.Work((len(b.data) - o.start) >> 12)
	b.data = closeContainer(b.withRoom(0), o.start, o.count)
}

// Err says whether the value has passed a limit. If so, there is no use in going on.
func (b *Builder) Err() error { return b.err }

// Value is the result, once every container has ended.
func (b *Builder) Value() (Value, error) {
	if len(b.data) > MaxBytes {
		return Value{}, errTooLarge
	}
	return Value{data: b.data}, b.err
}

// item counts one more in the latest container, and returns the data with room for it.
func (b *Builder) item(bytes int) []byte {
	if n := len(b.open); n > 0 {
		b.open[n-1].count++
	}
	return b.withRoom(bytes)
}

func (b *Builder) withRoom(bytes int) []byte {
	if len(b.data)+bytes > MaxBytes {
		b.err = errTooLarge
	}
	b.tx.Work(1 + bytes>>8)
	b.data = store.Grow(b.tx, b.data, bytes+framingBytes)
	return b.data
}

// dropRepeats returns how many members are left in the object at the end of the data.
func (b *Builder) dropRepeats(o opening) (count int) {
	var few [64]uint32
	defer b.tx.Repay(b.tx.Borrowed())
	items, size := b.data[o.start+shortHeadBytes:], 2<<bits.Len(uint(o.count))
	names := nameSet{items, store.Grow(b.tx, few[:0], size)[:size], b.tx.Seed()}
	for rest := items; len(rest) > 0; {
		slot := names.find(rest)
		if *slot == 0 {
			count++
		}
		*slot, rest = uint32(len(rest))<<1, skip(rest, true, 1)
		b.tx.Work(1)
	}
	if count == o.count {
		return count
	}
	kept := store.Grow[byte](b.tx, nil, len(items))
	for rest := items; len(rest) > 0; rest = skip(rest, true, 1) {
		if slot := names.find(rest); *slot&slotTaken == 0 {
			last := names.itemsFrom(*slot)
			kept = append(kept, last[:len(last)-len(skip(last, true, 1))]...)
			*slot |= slotTaken
		}
		b.tx.Work(1)
	}
	b.data = append(b.data[:o.start+shortHeadBytes], kept...)
	return count
}

// nameSet is a hash table of the members in items. A slot is 0, or a member's distance from the end above the bit slotTaken.
type nameSet struct {
	items []byte
	slots []uint32 // a power of two of them
	seed  uint64
}

const slotTaken = 1

func (s *nameSet) itemsFrom(slot uint32) []byte { return s.items[len(s.items)-int(slot>>1):] }

// find returns the slot for the name of the first of some members.
func (s *nameSet) find(members []byte) *uint32 {
	wanted, _ := pack.Next(members)
	for i := xxh3.HashSeed(wanted, s.seed); ; i++ {
		slot := &s.slots[i&uint64(len(s.slots)-1)]
		if *slot == 0 {
			return slot
		}
		if name, _ := pack.Next(s.itemsFrom(*slot)); pack.Same(name, wanted) {
			return slot
		}
	}
}
