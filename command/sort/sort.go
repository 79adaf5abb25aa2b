// Package sort is SORT.
package sort

import (
	"gridis/command"
	"gridis/resp"
	"gridis/store"
	"gridis/store/list"
	"gridis/store/pack"
)

const (
	syntax     = "key [BY by-pattern] [LIMIT offset count] [GET get-pattern]... [ASC|DESC] [ALPHA]"
	categories = "set sortedset list"

	errTooLarge resp.Error = "ERR the result of SORT with GET would be larger than proto-max-bulk-len"
)

// Family declares the commands.
var Family = command.Family{Name: "generic", Category: categories, Commands: []command.Spec{
	{Name: "SORT", Syntax: syntax + " [STORE destination]", Run: run, Event: "sortstore",
		Flags: command.Write | command.DenyOOM | command.Dangerous, Scope: command.ScopeComputed,
		Keys:    []command.Keys{command.KeyAt(0, command.Reads), {Access: command.Overwrites, Find: findDestination}},
		Summary: "Lists a list, set or sorted set in the order of its elements, or of keys that they name."},
	{Name: "SORT_RO", Syntax: syntax, Run: run,
		Flags: command.ReadOnly | command.Dangerous, Scope: command.ScopeComputed, Keys: command.Key(command.Reads),
		Summary: "SORT, which cannot store."},
}}

func run(c *command.Call) error {
	r, err := readRequest(c.Args, c.Spec.Is(command.Write))
	if err != nil {
		return err
	}
	if !c.Serves().Covers(r.shards()) {
		return command.ErrCrossSlot
	}
	transact := c.Locked
	if r.storing {
		transact = c.Writing
	}
	return transact(r.shards(), func() error {
		c.Tx.CountLookups()
		elements, err := r.arrange(c)
		switch {
		case err != nil:
			return err
		case r.storing:
			return r.store(c, elements)
		}
		return r.reply(c, elements)
	})
}

func (r *request) reply(c *command.Call, elements [][]byte) error {
	c.Reply.Array(len(elements) * max(len(r.gets), 1))
	return r.project(c, elements, func(value []byte, found bool) {
		if found {
			c.Reply.Bulk(value)
		} else {
			c.Reply.Null()
		}
	})
}

func (r *request) store(c *command.Call, elements [][]byte) error {
	var result []byte // a copy, since the destination may be where the values are
	if err := r.project(c, elements, func(value []byte, _ bool) { result = store.Pack(c.Tx, result, value) }); err != nil {
		return err
	}
	destination := list.List{Entry: c.Tx.Peek(c.Tx.DB(), r.destination)}
	if len(result) == 0 {
		destination.Delete()
	}
	destination.Clear()
	for value := range pack.Items(result) {
		destination.Push(list.Tail, value)
	}
	c.Reply.Int(destination.Len())
	return nil
}

// project emits the elements, or what the GET patterns find for them.
func (r *request) project(c *command.Call, elements [][]byte, emit func(value []byte, found bool)) error {
	// Unlike the elements, what patterns find is not bounded by what is stored.
	const framingBytes = 6
	room := c.Instance.Settings().MaxBulkBytes - framingBytes*len(elements)*len(r.gets)
	if room < 0 {
		return errTooLarge
	}
	for _, element := range elements {
		c.Tx.Work(1 + len(r.gets))
		if len(r.gets) == 0 {
			emit(element, true)
		}
		for i := range r.gets {
			value, found, err := r.gets[i].lookUp(c, element)
			if err != nil {
				return err
			}
			if room -= len(value); room < 0 {
				return errTooLarge
			}
			emit(value, found)
		}
	}
	return nil
}
