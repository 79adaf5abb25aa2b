package json

import (
	"math"

	"gridis/command"
	"gridis/query/jsonpath"
	"gridis/resp"
	"gridis/store/json"
)

func appendToArray(c *command.Call) error {
	return insertAt(c, c.Args[2:], func(length int) int64 { return int64(length) })
}

func insert(c *command.Call) error {
	index, err := command.Int(c.Args[2])
	if err != nil {
		return err
	}
	return insertAt(c, c.Args[3:], func(length int) int64 { return fromStart(index, length) })
}

// fromStart counts a negative index from the end. The result may be outside the array.
func fromStart(index int64, length int) int64 {
	if index < 0 {
		return index + int64(length)
	}
	return index
}

// nearest is fromStart, brought within 0 and last.
func nearest(index int64, length, last int) int {
	return int(max(min(fromStart(index, length), int64(last)), 0))
}

func insertAt(c *command.Call, texts [][]byte, position func(length int) int64) error {
	elements, err := json.ParseElements(c.Tx, texts)
	if err != nil {
		return err
	}
	t, err := openExisting(c, c.Args)
	if err != nil {
		return err
	}
	return t.resize(json.Array, errNoArray, func(at json.Address, array json.Value) (int, error) {
		length := array.Len()
		i := position(length)
		if i < 0 || i > int64(length) {
			return 0, resp.Error("ERR index out of bounds")
		}
		return length + len(texts), t.Insert(at.Child(int(i)), elements)
	})
}

func pop(c *command.Call) error {
	var l layout
	args, index := c.Args[:1:1], int64(-1)
	o := command.ReadOptions(c.Args[1:])
	if o.AcceptBefore("FORMAT", 1) {
		l.expansion = readFormat(c, &o, "STRINGS")
	}
	if o.More() {
		args = append(args, o.Next())
	}
	if o.Err() != nil {
		return o.Err()
	}
	if o.More() {
		index = o.Int() // Redis ignores a bad one, so that is an error only where an element is at stake
	}
	t, err := openExisting(c, args)
	if err != nil {
		return err
	}
	if t.path.Legacy && l.expansion != expandNothing {
		return resp.Error("ERR Legacy paths are supported only with FORMAT STRINGS")
	}
	taken, err := t.update(only(json.Array), errNoArray, func(at json.Address, array json.Value) (element json.Value, _ error) {
		if length := array.Len(); length > 0 && o.Err() == nil {
			i := nearest(index, length, length-1)
			_, element = array.Item(i)
			c.Tx.Borrow(element.Size())
			element = element.Clone()
			t.Remove(at.Child(i), 1)
		}
		return element, o.Err()
	})
	if err != nil {
		return err
	}
	return t.reply(taken, l.write)
}

func trim(c *command.Call) error {
	o := command.ReadOptions(c.Args[2:])
	start, stop := o.Int(), o.Int()
	if o.Err() != nil {
		return o.Err()
	}
	t, err := openExisting(c, c.Args)
	if err != nil {
		return err
	}
	return t.resize(json.Array, errNoArray, func(at json.Address, array json.Value) (int, error) {
		length := array.Len()
		first := nearest(start, length, length)
		end := min(max(nearest(stop, length, length-1)+1, first), length)
		t.Remove(at.Child(end), length-end)
		t.Remove(at.Child(0), first)
		return end - first, nil
	})
}

func indexOf(c *command.Call) error {
	var start, stop int64
	o := command.ReadOptions(c.Args[3:])
	if o.More() {
		start = o.Int()
	}
	if o.More() {
		stop = o.Int()
	}
	if o.More() {
		o.Fail(c.ErrArity())
	}
	if o.Err() != nil {
		return o.Err()
	}
	if stop == 0 {
		stop = math.MaxInt64
	}
	t, wanted, err := openWithValue(c, c.Args)
	if err != nil {
		return err
	}
	if !t.Exists() {
		return errNoPath
	}
	return t.replyMeasures(func(s *jsonpath.Search, array json.Value) (json.Value, error) {
		switch length := array.Len(); {
		case array.Kind() == json.Array:
			return json.NewInt(find(s, wanted, array.Items(nearest(start, length, length-1)), nearest(stop, length, length))), nil
		case t.path.Legacy:
			return json.Value{}, errExpected + "array"
		}
		return json.Value{}, nil
	})
}

// find returns the position of the first element before end that is equal to a value, or -1.
func find(s *jsonpath.Search, wanted json.Value, element json.Cursor, end int) int64 {
	for element.Next() && element.Position < end {
		equal, steps := json.Equal(wanted, element.Value)
		if !s.Spend(steps) || equal {
			return int64(element.Position)
		}
	}
	return -1
}
