package json

import (
	"slices"

	"gridis/command"
	"gridis/resp"
	"gridis/store"
	"gridis/store/json"
)

// A presence is what a JSON.SET asks of its path.
type presence uint8

const (
	either presence = iota
	absent
	present
)

func set(c *command.Call) error {
	wanted, precision, err := readSetOptions(c.Args[3:])
	if err != nil {
		return err
	}
	t, v, err := openWithValue(c, c.Args)
	if err == nil && precision != nil {
		v, err = rounded(c.Tx, v, *precision)
	}
	if err != nil {
		return err
	}
	done, err := t.set(v, wanted)
	replyDone(c, done)
	return err
}

func readSetOptions(args [][]byte) (wanted presence, precision *json.Precision, err error) {
	o := command.ReadOptions(args)
	for o.More() {
		switch {
		case wanted == either && o.Accept("NX"):
			wanted = absent
		case wanted == either && o.Accept("XX"):
			wanted = present
		case o.Accept("FPHA"):
			precision = readPrecision(&o)
		case o.Accept("FORMAT"):
			if !o.Accept("JSON") && !o.Accept("STRING") {
				o.Fail(resp.Error("ERR wrong format: a value must be JSON"))
			}
		default:
			o.Fail(command.ErrSyntax)
		}
	}
	return wanted, precision, o.Err()
}

func readPrecision(o *command.Options) *json.Precision {
	switch {
	case o.Accept("BF16"):
		return &json.BFloat16
	case o.Accept("FP16"):
		return &json.Float16
	case o.Accept("FP32"):
		return &json.Float32
	case o.Accept("FP64"):
		return &json.Float64
	}
	o.Fail(resp.Error("ERR invalid FPHA type"))
	return nil
}

// openWithValue takes a key, a path and a value from args.
func openWithValue(c *command.Call, args [][]byte) (t target, v json.Value, err error) {
	t, err = open(c, args)
	if err == nil {
		v, err = json.Parse(c.Tx, args[2])
	}
	return t, v, err
}

func replyDone(c *command.Call, done bool) {
	if done {
		c.Reply.OK()
	} else {
		c.Reply.Null()
	}
}

func setMany(c *command.Call) error {
	if len(c.Args)%3 != 0 {
		return c.ErrArity()
	}
	c.Reply.OK()
	return c.Tx.Try(func() error {
		for args := range slices.Chunk(c.Args, 3) {
			borrowed := c.Tx.Borrowed()
			t, v, err := openWithValue(c, args)
			if err == nil {
				_, err = t.set(v, either)
			}
			if err != nil {
				return err
			}
			c.Tx.Repay(borrowed)
		}
		return nil
	})
}

func (t *target) set(v json.Value, wanted presence) (done bool, err error) {
	var found []match
	if t.Exists() && wanted != absent {
		found, err = t.matches(t.path, always)
	}
	switch {
	case err != nil || len(found) == 0 && wanted == present:
		return false, err
	case len(found) == 0:
		return t.add(v)
	}
	found = t.outermost(found)
	return true, t.each(found, func(i int) error { return t.Set(found[i].at, v) })
}

// add creates the document, or the member that the path ends with. It reports false if that exists, or its object does not.
func (t *target) add(v json.Value) (done bool, err error) {
	switch {
	case t.path.IsRoot() && t.Exists():
		return false, nil
	case t.path.IsRoot():
		return true, t.Set(nil, v)
	case !t.Exists():
		return false, resp.Error("ERR new objects must be created at the root")
	case !t.path.IsStatic():
		return false, resp.Error("Err wrong static path")
	}
	parent, name, isName := t.path.CutName()
	if !isName {
		found, err := t.matches(t.path, always)
		if err == nil && len(found) == 0 {
			err = resp.Error("ERR array index out of range")
		}
		return false, err
	}
	objects, err := t.matches(parent, func(object json.Value) bool {
		_, member := object.Member(name)
		return object.Kind() == json.Object && member.Kind() == json.Missing
	})
	if err != nil || len(objects) == 0 {
		return false, err
	}
	return true, t.AddMember(objects[0].at, name, v)
}

// rounded returns a value in which each array of only numbers has them at a precision.
func rounded(tx *store.Tx, v json.Value, p json.Precision) (json.Value, error) {
	b := json.NewBuilder(tx, v.Size())
	if !addRounded(&b, v, p) {
		return v, resp.Error("ERR value out of range for the FPHA type")
	}
	return b.Value()
}

func addRounded(b *json.Builder, v json.Value, p json.Precision) (fits bool) {
	if !v.Kind().IsContainer() {
		b.Add(v)
		return true
	}
	numeric := v.Kind() == json.Array
	for item := v.Items(0); numeric && item.Next(); {
		numeric = item.Value.Kind().IsNumeric()
	}
	b.Begin(v.Kind())
	fits = true
	for item := v.Items(0); fits && item.Next(); {
		if v.Kind() == json.Object {
			b.Name(item.Name)
		}
		if numeric {
			var f float64
			f, fits = p.Round(item.Value.Float())
			b.Float(f)
		} else {
			fits = addRounded(b, item.Value, p)
		}
	}
	b.End()
	return fits
}
