package server

import (
	"bytes"
	"slices"
	"strings"

	"gridis/command"
	"gridis/internal/glob"
	"gridis/resp"
)

// namedCommands is the commands that the arguments name, with nil for an unknown one, or else all.
func namedCommands(c *command.Call) (specs []*command.Spec) {
	if len(c.Args) == 0 {
		return c.Table.Commands()
	}
	for _, name := range c.Args {
		specs = append(specs, c.Table.Lookup(string(name)))
		c.Tx.Work(16)
	}
	return specs
}

func countCommands(c *command.Call) error {
	c.Reply.Int(len(c.Table.Commands()))
	return nil
}

func listCommands(c *command.Call) error {
	matches, o := func(*command.Spec) bool { return true }, command.ReadOptions(c.Args)
	switch {
	case !o.More():
	case len(c.Args) != 3 || !o.Accept("FILTERBY"):
		return command.ErrSyntax
	case o.Accept("MODULE"):
		matches = func(s *command.Spec) bool { return len(c.Args[2]) > 0 && command.Is(c.Args[2], s.Family().Module.Name) }
	case o.Accept("ACLCAT"):
		matches = func(s *command.Spec) bool { return slices.Contains(s.Categories(), string(bytes.ToLower(c.Args[2]))) }
	case o.Accept("PATTERN"):
		matches = func(s *command.Spec) bool { return glob.Match(bytes.ToLower(c.Args[2]), s.ID()) }
	default:
		return command.ErrSyntax
	}
	var names []string
	for s := range c.Table.All() {
		if matches(s) {
			names = append(names, s.ID())
		}
	}
	c.Reply.Strings(names...)
	return nil
}

func keysOf(withAccess bool) func(*command.Call) error {
	return func(c *command.Call) error {
		r, err := c.Table.Resolve(c.Args)
		switch {
		case r.Spec == nil:
			return resp.Error("ERR Invalid command specified")
		case len(r.Spec.Keys) == 0:
			return resp.Error("ERR The command has no key arguments")
		case err != nil:
			return resp.Error("ERR Invalid number of arguments specified for command")
		}
		start, found := c.Reply.Mark(), 0
		for key, declared := range r.Spec.KeysIn(r.Args()) {
			found++
			if !withAccess {
				c.Reply.Bulk(key)
				continue
			}
			c.Reply.Array(2)
			c.Reply.Bulk(key)
			replyStatuses(c.Reply, "", strings.Fields(string(declared.AccessIn(r.Args()))))
		}
		if (found == 0 || hasBadCount(r)) && !r.Spec.Is(command.RunsScript) {
			return resp.Error("ERR Invalid arguments specified for command")
		}
		c.Reply.Insert(start, (*resp.Writer).Array, found)
		return nil
	}
}

func hasBadCount(r command.Request) bool {
	return slices.ContainsFunc(r.Spec.Keys, func(k command.Keys) bool {
		first, end, _ := k.In(r.Args())
		return k.Counted && first == end
	})
}

func describeCommands(c *command.Call) error {
	replyCommands(c.Reply, namedCommands(c))
	return nil
}

func replyCommands(w *resp.Writer, specs []*command.Spec) {
	w.Array(len(specs))
	for _, s := range specs {
		if s == nil {
			w.Null()
			continue
		}
		w.Array(10)
		w.String(s.ID())
		w.Int(s.Arity())
		replyStatuses(w, "", s.FlagNames())
		for _, n := range keyPositions(s) {
			w.Int(n)
		}
		replyStatuses(w, "@", s.Categories())
		replyStrings(w, tipsOf(s))
		w.Set(len(s.Keys))
		for _, k := range s.Keys {
			replyKeySpec(w, k, s.NameWords())
		}
		replyCommands(w, s.Subcommands())
	}
}

// keyPositions is the first key, the last and the step, for as long as the keys are one fixed run.
func keyPositions(s *command.Spec) (positions [3]int) {
	for i, k := range s.Keys {
		first, last := k.First+s.NameWords(), k.Last
		if last >= 0 {
			last += s.NameWords()
		}
		switch {
		case k.Counted || k.Find != nil || i > 0 && first != positions[1]+1:
			return positions
		case i == 0:
			positions[0] = first
		}
		positions[1], positions[2] = last, max(k.Step, 1)
	}
	return positions
}

func replyKeySpec(w *resp.Writer, k command.Keys, nameWords int) {
	part := func(name, kind string, fields int) {
		w.Field(name).Map(2)
		w.Field("type").String(kind)
		w.Field("spec").Map(fields)
	}
	w.Map(3)
	replyStatuses(w.Field("flags"), "", strings.Fields(string(k.Access)))
	if k.Find != nil {
		part("begin_search", "unknown", 0)
		part("find_keys", "unknown", 0)
		return
	}
	part("begin_search", "index", 1)
	w.Field("index").Int(k.First + nameWords)
	if k.Counted {
		part("find_keys", "keynum", 3)
		w.Field("keynumidx").Int(0)
		w.Field("firstkey").Int(1)
		w.Field("keystep").Int(max(k.Step, 1))
		return
	}
	if k.Last >= 0 {
		k.Last -= k.First
	}
	part("find_keys", "range", 3)
	w.Field("lastkey").Int(k.Last)
	w.Field("keystep").Int(max(k.Step, 1))
	w.Field("limit").Int(0)
}

func replyStrings(w *resp.Writer, words []string) {
	w.Set(len(words))
	for _, word := range words {
		w.String(word)
	}
}

func replyStatuses(w *resp.Writer, prefix string, words []string) {
	w.Set(len(words))
	for _, word := range words {
		w.Status(prefix + word)
	}
}
