package sort

import (
	"bytes"

	"gridis/command"
	"gridis/resp"
	"gridis/store"
	"gridis/store/hash"
)

// pattern leads from an element to a value. "#" is the element itself. Otherwise
// the element replaces the first star to name a string, or with "->field" a hash.
type pattern struct {
	option            string
	itself, namesKeys bool
	prefix, suffix    []byte
	field             []byte
}

func parsePattern(option string, text []byte) pattern {
	p := pattern{option: option, itself: string(text) == "#"}
	p.prefix, p.suffix, p.namesKeys = bytes.Cut(text, []byte("*"))
	if suffix, field, _ := bytes.Cut(p.suffix, []byte("->")); len(field) > 0 {
		p.suffix, p.field = suffix, field
	}
	return p
}

// shards holds every key that the pattern can name: just one shard, if a hash tag comes before the star.
func (p *pattern) shards() store.Shards {
	if !p.namesKeys {
		return 0
	}
	if _, rest, _ := bytes.Cut(p.prefix, []byte("{")); bytes.IndexByte(rest, '}') > 0 {
		return store.ShardOf(p.prefix)
	}
	return store.AllShards
}

// lookUp finds nothing in a key of the wrong type. It fails for one that the user may not read, present or not.
func (p *pattern) lookUp(c *command.Call, element []byte) (value []byte, found bool, err error) {
	if p.itself {
		return element, true, nil
	}
	if !p.namesKeys {
		return nil, false, nil
	}
	key := append(append(append(c.Scratch(), p.prefix...), element...), p.suffix...)
	if !c.MayAccess(key, command.Reads) {
		return nil, false, resp.Error("ERR " + p.option + " option of SORT denied due to insufficient ACL permissions.")
	}
	switch e := c.Tx.Find(key); {
	case p.field == nil && e.Kind() == store.String:
		return e.Bytes(), true, nil
	case p.field != nil && e.Kind() == store.Hash:
		h := hash.Hash{Entry: e}
		pair, found := h.Get(p.field)
		return pair.Value, found, nil
	}
	return nil, false, nil
}
