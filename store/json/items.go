package json

import "gridis/store/pack"

// Address leads from the root of a document to a value, by its position in each container on the way.
type Address []int

// Cursor goes through the items of a container, which must not change meanwhile:
//
//	for item := v.Items(0); item.Next(); {
type Cursor struct {
	Position int
	Name     []byte // of an object's member
	Value    Value

	rest   []byte
	chunks []chunkID // those after rest
	named  bool
}

// Items returns a Cursor whose first item is at a position, which may be Len. Only containers have items.
func (v Value) Items(from int) Cursor {
	c := Cursor{Position: from - 1, Value: Value{tree: v.tree}, named: v.Kind() == Object}
	if n := v.node(); n == nil {
		_, c.rest = v.contents()
	} else if len(n.chunks) > 0 {
		i := v.tree.locate(n, from)
		c.rest, c.chunks = v.tree.itemsOf(n.chunks[i]), n.chunks[i+1:]
		from -= int(v.tree.chunk(n.chunks[i]).start)
	}
	c.rest = skip(c.rest, c.named, from)
	return c
}

// Next moves to the next item, and reports whether there is one.
func (c *Cursor) Next() bool {
	if len(c.rest) == 0 {
		if len(c.chunks) == 0 {
			return false
		}
		c.rest, c.chunks = c.Value.tree.itemsOf(c.chunks[0]), c.chunks[1:]
	}
	c.Name, c.Value.data, c.rest = cutItem(c.rest, c.named)
	c.Position++
	return true
}

// Item returns the item at a position below Len.
func (v Value) Item(position int) (name []byte, value Value) {
	item := v.Items(position)
	item.Next()
	return item.Name, item.Value
}

// At returns the value at an address that exists.
func (v Value) At(address Address) Value {
	for _, position := range address {
		_, v = v.Item(position)
	}
	return v
}

// Member looks up a name in an object. The value is Missing if it is not there, or v is no object.
func (v Value) Member(name []byte) (position int, value Value) {
	if v.Kind() != Object {
		return 0, Value{}
	}
	if n := v.node(); n != nil {
		return v.tree.member(n, name)
	}
	_, items := v.contents()
	position, data := findMember(items, name)
	return position, Value{data: data}
}

func findMember(items, wanted []byte) (position int, data []byte) {
	for ; len(items) > 0; position++ {
		var name []byte
		name, data, items = cutItem(items, true)
		if pack.Same(name, wanted) {
			return position, data
		}
	}
	return 0, nil
}

func cutItem(items []byte, named bool) (name, data, rest []byte) {
	if named {
		name, items = pack.Next(items)
	}
	size := sizeOf(items)
	return name, items[:size:size], items[size:]
}

func skip(items []byte, named bool, count int) (rest []byte) {
	for range count {
		_, _, items = cutItem(items, named)
	}
	return items
}
