package json

import (
	"slices"

	"gridis/command"
	"gridis/query/jsonpath"
	"gridis/resp"
	"gridis/store"
	"gridis/store/json"
)

// A reading is one of the paths of a JSON.GET, and what it leads to.
type reading struct {
	text   []byte
	path   jsonpath.Path
	values []json.Value
}

var dot = []byte(".")

func get(c *command.Call) error {
	l, readings, err := readGetOptions(c, make([]reading, 0, 1))
	if err != nil {
		return err
	}
	t, err := open(c, c.Args[:1])
	if err != nil || !t.Exists() {
		c.Reply.Null()
		return err
	}
	// One JSONPath makes lists of them all.
	legacy := l.expansion == expandNothing && !slices.ContainsFunc(readings, func(r reading) bool { return !r.path.Legacy })
	s := t.search()
	for i := range readings {
		r := &readings[i]
		r.path.Legacy = legacy
		r.values, err = valuesAt(c.Tx, &s, r.path)
		if err != nil {
			return err
		}
		if legacy && len(r.values) == 0 {
			return errNoPath
		}
	}
	switch {
	case l.expansion != expandNothing:
		return replyExpanded(&t, l, readings)
	case len(readings) == 1:
		return writePrinted(c, l.Style, func(p *json.Printer) { printFound(p, readings[0].values, legacy) })
	}
	readings = distinct(c.Tx, readings)
	return writePrinted(c, l.Style, func(p *json.Printer) {
		p.Begin(json.Object)
		for _, r := range readings {
			p.Item(json.Object, r.text)
			printFound(p, r.values, legacy)
		}
		p.End(json.Object)
	})
}

// readGetOptions adds at least one reading.
func readGetOptions(c *command.Call, readings []reading) (l layout, _ []reading, err error) {
	const bytesPerByte = 128 // the most that a path takes when it is parsed
	o := command.ReadOptions(c.Args[1:])
	for o.More() {
		switch {
		case o.Accept("INDENT"):
			l.Indent = o.Next()
		case o.Accept("NEWLINE"):
			l.Newline = o.Next()
		case o.Accept("SPACE"):
			l.Space = o.Next()
		case len(readings) > 0 && c.Reply.Protocol != resp.RESP3 && o.Accept("FORMAT"): // Redis passes over it
			o.Next()
		case o.Accept("FORMAT"):
			l.expansion = readFormat(c, &o, "STRING")
		case o.Accept("NOESCAPE"): // old clients send it
		default:
			r := reading{text: o.Next()}
			c.Tx.Borrow(bytesPerByte * min(len(r.text), 2*jsonpath.MaxParts))
			r.path, err = jsonpath.Parse(r.text)
			o.Fail(err)
			readings = append(readings, r)
		}
	}
	if len(readings) == 0 {
		readings = append(readings, reading{text: dot, path: jsonpath.Path{Legacy: true}})
	}
	return l, readings, o.Err()
}

func distinct(tx *store.Tx, readings []reading) []reading {
	seen := map[string]bool{}
	return slices.DeleteFunc(readings, func(r reading) bool {
		repeated := seen[string(r.text)]
		store.Remember(tx, seen, r.text, true)
		return repeated
	})
}

func replyExpanded(t *target, l layout, readings []reading) error {
	t.call.Reply.Array(len(readings))
	for _, r := range readings {
		t.path = r.path
		if err := t.reply(r.values, l.write); err != nil {
			return err
		}
	}
	return nil
}

func getMany(c *command.Call) error {
	keys := c.Args[:len(c.Args)-1]
	path, err := jsonpath.Parse(c.Args[len(keys)])
	if err != nil {
		return err
	}
	// A reply may leave in parts, and then no error can replace it. So every search comes first.
	found := store.Grow[[]json.Value](c.Tx, nil, len(keys))[:len(keys)]
	for i, key := range keys {
		t := target{Document: json.Document{Entry: c.Tx.Find(key)}, call: c, path: path}
		if t.Kind() != store.JSON {
			continue
		}
		found[i], err = t.values()
		if err != nil {
			return err
		}
		if found[i] == nil && !path.Legacy {
			found[i] = []json.Value{}
		}
	}
	c.Reply.Array(len(keys))
	for _, values := range found {
		if values == nil {
			c.Reply.Null()
		} else if err := writePrinted(c, json.Style{}, func(p *json.Printer) { printFound(p, values, path.Legacy) }); err != nil {
			return err
		}
	}
	return nil
}

func getNested(c *command.Call) error {
	t, err := open(c, c.Args)
	if err != nil || !t.Exists() {
		c.Reply.Null()
		return err
	}
	values, err := t.values()
	if err != nil {
		return err
	}
	return t.reply(values, func(c *command.Call, v json.Value) error {
		if c.Abandoned() && v.Kind().IsContainer() {
			return jsonpath.ErrAbandoned
		}
		expand(c, v, true)
		return nil
	})
}
