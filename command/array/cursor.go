package array

import (
	"cmp"
	"slices"

	"gridis/command"
	"gridis/resp"
	"gridis/store"
	"gridis/store/array"
)

func cursor(c *command.Call) error {
	a, err := open(c)
	switch {
	case err != nil:
		return err
	case a.Cursor() > array.MaxIndex:
		c.Reply.Null()
	default:
		c.Reply.Uint64(a.Cursor())
	}
	return nil
}

func seek(c *command.Call) error {
	to, err := parseCursor(c.Args[1])
	if err != nil {
		return err
	}
	a, err := open(c)
	if err != nil {
		return err
	}
	if a.Exists() {
		a.Seek(to)
	}
	c.Reply.Flag(a.Exists())
	return nil
}

func insert(c *command.Call) error {
	a, err := open(c)
	if err != nil {
		return err
	}
	first, values := a.Cursor(), c.Args[1:]
	if !fits(first, values) {
		return resp.Error("ERR insert index overflow")
	}
	setFrom(&a, first, values)
	a.Seek(first + uint64(len(values)))
	c.Reply.Uint64(a.Cursor() - 1)
	return nil
}

func insertInRing(c *command.Call) error {
	n, err := command.IntOr(c.Args[1], "ERR invalid size")
	if err != nil {
		return err
	}
	if n <= 0 {
		return resp.Error("ERR size must be positive")
	}
	a, err := open(c)
	if err != nil {
		return err
	}
	size, length, next := uint64(n), a.Len(), a.Cursor()
	if wrapped := 0 < next && next < length; size < length || size > length && wrapped {
		next = unwind(&a, size)
	}
	for _, value := range c.Args[2:] {
		a.Set(next%size, value)
		next = next%size + 1
	}
	a.Seek(next)
	c.Reply.Uint64(next - 1)
	return nil
}

// unwind keeps up to size of the latest elements, back to the first gap. It moves them to the start, and counts them.
func unwind(a *array.Array, size uint64) uint64 {
	tx, length := a.Tx(), a.Len()
	var kept [][]byte
	for index := (cmp.Or(a.Cursor(), length) - 1) % length; uint64(len(kept)) < min(size, length); index = cmp.Or(index, length) - 1 {
		value, found := a.Get(index)
		if !found {
			break
		}
		kept = store.Append(tx, kept, append(store.Grow[byte](tx, nil, len(value)), value...))
	}
	slices.Reverse(kept)
	a.Remove(0, array.MaxIndex)
	setFrom(a, 0, kept)
	return uint64(len(kept))
}

func latest(c *command.Call) error {
	wanted, err := command.IntOr(c.Args[1], "ERR invalid COUNT")
	switch {
	case err != nil:
		return err
	case wanted <= 0:
		c.Reply.Array(0)
		return nil
	case len(c.Args) > 3:
		return c.ErrArity()
	case len(c.Args) == 3 && !command.Is(c.Args[2], "REV"):
		return command.ErrSyntax
	}
	a, err := open(c)
	if err != nil {
		return err
	}
	count := uint64(min(wanted, int64(a.Count())))
	c.Reply.Array(int(count))
	// Oldest first, they are some from the top of the array, and then those just below the cursor.
	below := min(count, a.Cursor())
	parts := []struct{ end, count uint64 }{{a.Len(), count - below}, {a.Cursor(), below}}
	newestFirst := len(c.Args) == 3
	if newestFirst {
		slices.Reverse(parts)
	}
	for _, p := range parts {
		switch {
		case p.count == 0:
		case newestFirst:
			replyRange(c, &a, p.end-1, p.end-p.count)
		default:
			replyRange(c, &a, p.end-p.count, p.end-1)
		}
	}
	return nil
}
