package array

import (
	"slices"

	"gridis/command"
	"gridis/resp"
	"gridis/store/array"
)

func set(c *command.Call) error {
	first, err := parseIndex(c.Args[1])
	if err != nil {
		return err
	}
	if !fits(first, c.Args[2:]) {
		return resp.Error("ERR array index overflow")
	}
	a, err := open(c)
	if err == nil {
		c.Reply.Int(setFrom(&a, first, c.Args[2:]))
	}
	return err
}

func fits(first uint64, values [][]byte) bool { return uint64(len(values)) <= array.MaxIndex+1-first }

// setFrom counts the elements that are new.
func setFrom(a *array.Array, first uint64, values [][]byte) (added int) {
	for i, value := range values {
		if a.Set(first+uint64(i), value) {
			added++
		}
	}
	return added
}

// openChecked is open for a command whose further arguments come in groups, and have an index at every stride.
func openChecked(c *command.Call, group, stride int) (array.Array, error) {
	if len(c.Args[1:])%group != 0 {
		return array.Array{}, c.ErrArity()
	}
	if err := checkIndexes(c.Args[1:], stride); err != nil {
		return array.Array{}, err
	}
	return open(c)
}

func setMany(c *command.Call) error {
	a, err := openChecked(c, 2, 2)
	if err != nil {
		return err
	}
	added := 0
	for pair := range slices.Chunk(c.Args[1:], 2) {
		added += setFrom(&a, indexOf(pair[0]), pair[1:])
	}
	c.Reply.Int(added)
	return nil
}

func remove(c *command.Call) error { return removeEach(c, 1) }

func removeRanges(c *command.Call) error { return removeEach(c, 2) }

// removeEach takes ranges that are given by so many indexes each.
func removeEach(c *command.Call, indexes int) error {
	a, err := openChecked(c, indexes, 1)
	if err != nil {
		return err
	}
	removed := 0
	for ends := range slices.Chunk(c.Args[1:], indexes) {
		from, to := indexOf(ends[0]), indexOf(ends[indexes-1])
		removed += a.Remove(min(from, to), max(from, to))
	}
	a.DeleteIfEmpty()
	c.Reply.Int(removed)
	return nil
}
