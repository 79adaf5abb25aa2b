package hash

import (
	"slices"

	"gridis/command"
	"gridis/store"
	"gridis/store/hash"
	"gridis/store/pack"
)

func set(c *command.Call) error {
	added, err := putPairs(c)
	c.Reply.Int(added)
	return err
}

func setMany(c *command.Call) error {
	_, err := putPairs(c)
	c.Reply.OK()
	return err
}

func putPairs(c *command.Call) (added int, err error) {
	if len(c.Args)%2 == 0 {
		return 0, c.ErrArity()
	}
	var h hash.Hash
	if err := c.Tx.OpenInto(&h.Entry, c.Args[0], store.Hash); err != nil {
		return 0, err
	}
	for pair := range slices.Chunk(c.Args[1:], 2) {
		if h.Put(pack.Pair{Field: pair[0], Value: pair[1]}) {
			added++
		}
	}
	return added, nil
}

func setIfMissing(c *command.Call) error {
	h, err := open(c)
	if err != nil {
		return err
	}
	_, found := h.Get(c.Args[1])
	c.Reply.Flag(!found)
	if !found {
		h.Put(pack.Pair{Field: c.Args[1], Value: c.Args[2]})
	}
	return nil
}

func setAndExpire(c *command.Call) error {
	r, err := readSetOptions(c)
	if err != nil {
		return err
	}
	h, err := open(c)
	if err != nil {
		return err
	}
	allowed := r.allows(&h)
	c.Reply.Flag(allowed)
	if !allowed {
		return nil
	}
	for pair := range slices.Chunk(r.pairs, 2) {
		p := pack.Pair{Field: pair[0], Value: pair[1]}
		if r.alternative {
			old, _ := h.Get(p.Field)
			p.Deadline = old.Deadline
		}
		h.Put(p)
	}
	if r.timed {
		labelExpiry(c, r.deadline)
		for pair := range slices.Chunk(r.pairs, 2) {
			expireField(&h, pair[0], r.deadline)
		}
	}
	return nil
}

func (r *setOptions) allows(h *hash.Hash) bool {
	if !r.ifNone && !r.ifAll {
		return true
	}
	for pair := range slices.Chunk(r.pairs, 2) {
		if _, found := h.Get(pair[0]); found != r.ifAll {
			return false
		}
	}
	return true
}

func remove(c *command.Call) error {
	h, err := open(c)
	if err != nil {
		return err
	}
	count := 0
	for _, field := range c.Args[1:] {
		if h.Remove(field) {
			count++
		}
	}
	c.Reply.Int(count)
	return nil
}

func getAndRemove(c *command.Call) error {
	h, fields, err := openFields(c)
	if err != nil {
		return err
	}
	c.Reply.Array(len(fields))
	for _, field := range fields {
		replyValue(c, &h, field)
		h.Remove(field)
	}
	return nil
}
