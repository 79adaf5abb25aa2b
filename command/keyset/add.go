package keyset

import (
	"fmt"
	"slices"

	"github.com/tidwall/gjson"

	"gridis/command"
	"gridis/command/wire"
	"gridis/query/attribute"
	"gridis/query/pattern"
	"gridis/resp"
	"gridis/store"
	"gridis/store/hash"
	"gridis/store/pack"
)

// newEntry is a hash if it has fields, and otherwise a string.
type newEntry struct {
	Key    []byte
	Fields []pack.Pair
	Value  []byte
}

func add(c *command.Call) error {
	k, err := c.Tenant.Keysets.Resolve(c.Args[0])
	if err != nil {
		return err
	}
	o, lease := readAddOptions(c)
	if o.Err() != nil {
		return o.Err()
	}
	entries, err := readEntries(c, k.Pattern, o)
	if err != nil {
		return err
	}
	keys := make([][]byte, len(entries))
	c.Reply.Array(len(entries))
	for i, e := range entries {
		keys[i] = e.Key
		c.Reply.Bulk(e.Key)
	}
	return c.Atomically(func() error {
		_, err := addEntries.GatherAt(c, addition{entries, lease}, keys)
		return err
	})
}

// readAddOptions reads the options of KEYSET.ADD. What remains in o is the objects.
func readAddOptions(c *command.Call) (o *options, lease int64) {
	o = readOptions(c, 1)
	for more := true; more; {
		if o.once("PX") {
			lease = o.milliseconds()
		} else {
			more = o.once("JSON", "KEYONLY") || o.once("KEYONLY", "JSON")
		}
	}
	if !o.More() {
		o.Fail(c.ErrArity())
	} else if pattern.IsName(string(o.Rest()[0])) {
		o.unknown()
	}
	return o, lease
}

func readEntries(c *command.Call, p *pattern.Pattern, o *options) (entries []newEntry, err error) {
	entries = make([]newEntry, len(o.Rest()))
	for i, text := range o.Rest() {
		c.Tx.Work(1 + len(text)/16)
		if entries[i], err = readEntry(c, p, text, o); err != nil {
			return nil, fmt.Errorf("object %d: %w", i+1, err)
		}
	}
	return entries, nil
}

type addition struct {
	Entries []newEntry
	Lease   int64
}

var addEntries = command.NewWritingPart("keyset.add", additionFormat, wire.Nothing, func(c *command.Call, a addition, shards store.Shards) (struct{}, error) {
	a.Entries = slices.DeleteFunc(a.Entries, func(e newEntry) bool { return !shards.Covers(store.ShardOf(e.Key)) })
	return struct{}{}, c.Writing(shards, func() error {
		if err := checkVacant(c, a.Entries); err != nil {
			return err
		}
		for _, e := range a.Entries {
			e.store(c.Tx, a.Lease)
		}
		return nil
	})
})

func readEntry(c *command.Call, p *pattern.Pattern, text []byte, o *options) (e newEntry, err error) {
	object, texts, err := readObject(p, text)
	if err != nil {
		return e, err
	}
	var generated []pack.Pair
	for i, a := range p.Attributes {
		if texts[i] == nil && a.Type == pattern.UID {
			texts[i] = c.Tenant.Keysets.UIDs.Next(c.Tx.Now())
			generated = append(generated, pack.Pair{Field: []byte(a.Name), Value: texts[i]})
		}
	}
	switch e.Key, err = p.Build(texts); {
	case err != nil:
	case o.seen["KEYONLY"]:
		err = checkKeyOnly(p, object)
	case o.seen["JSON"]:
		e.Value = text
	default:
		// A hash cannot be empty.
		if e.Fields, err = readFields(object); len(e.Fields) == 0 {
			e.Fields = generated
		}
	}
	return e, err
}

// readObject also returns the texts of the pattern's attributes, with nil for those that are absent.
func readObject(p *pattern.Pattern, text []byte) (object gjson.Result, texts [][]byte, err error) {
	if object, err = attribute.ParseObject(text, attribute.MaxDepth); err != nil {
		return object, nil, fmt.Errorf("the object %w", err)
	}
	texts = make([][]byte, len(p.Attributes))
	seen := map[string]bool{}
	object.ForEach(func(name, member gjson.Result) bool {
		switch i := p.Find([]byte(name.Str)); {
		case seen[name.Str]:
			err = fmt.Errorf("the attribute '%.64s' is given twice", name.Str)
		case i < 0 || member.Type == gjson.Null:
		case member.Type == gjson.JSON:
			err = fmt.Errorf("the attribute '%s' is part of the key, so it cannot be an object or an array", name.Str)
		default:
			texts[i] = attribute.AppendText([]byte{}, member)
		}
		seen[name.Str] = true
		return err == nil
	})
	return object, texts, err
}

// checkKeyOnly refuses an attribute that an entry with no value would lose.
func checkKeyOnly(p *pattern.Pattern, object gjson.Result) (err error) {
	object.ForEach(func(name, member gjson.Result) bool {
		if member.Type != gjson.Null && p.Find([]byte(name.Str)) < 0 {
			err = fmt.Errorf("KEYONLY cannot store '%.64s', which is not part of the key; leave out one or the other", name.Str)
		}
		return err == nil
	})
	return err
}

func readFields(object gjson.Result) (fields []pack.Pair, err error) {
	object.ForEach(func(name, member gjson.Result) bool {
		if member.Type == gjson.JSON {
			err = fmt.Errorf("a hash cannot hold the nested value of '%.64s'; use the JSON option", name.Str)
		} else if member.Type != gjson.Null {
			fields = append(fields, pack.Pair{Field: []byte(name.Str), Value: attribute.AppendText(nil, member)})
		}
		return err == nil
	})
	return fields, err
}

func checkAccess(c *command.Call, key []byte, access command.Access) error {
	if c.MayAccess(key, access) {
		return nil
	}
	c.LogDeniedKey(key)
	return resp.Error(fmt.Sprintf("NOPERM No permissions to access the key '%.128s'", key))
}

func checkVacant(c *command.Call, entries []newEntry) error {
	seen := make(map[string]bool, len(entries))
	for _, e := range entries {
		if err := checkAccess(c, e.Key, command.Creates); err != nil {
			return err
		}
		if seen[string(e.Key)] {
			return resp.Error(fmt.Sprintf("EXISTS two objects have the key '%.128s'; nothing was added", e.Key))
		}
		if found := c.Tx.Peek(c.Tx.DB(), e.Key); found.Exists() {
			return resp.Error(fmt.Sprintf("EXISTS the key '%.128s' exists; nothing was added", e.Key))
		}
		seen[string(e.Key)] = true
	}
	return nil
}

// store writes the entry with the events of the Redis commands that would.
func (e *newEntry) store(tx *store.Tx, lease int64) {
	h := hash.Hash{Entry: tx.Find(e.Key)}
	if len(e.Fields) == 0 {
		tx.Label("set")
		h.Entry.Put(e.Value, 0)
	} else {
		tx.Label("hset")
		for _, field := range e.Fields {
			h.Put(field)
		}
	}
	if lease != 0 {
		h.Entry.SetDeadline(tx.Now() + lease)
	}
}
