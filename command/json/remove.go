package json

import (
	"slices"

	"gridis/command"
	"gridis/store/json"
)

func remove(c *command.Call) error {
	t, err := open(c, c.Args)
	if err != nil || !t.Exists() {
		c.Reply.Int(0)
		return err
	}
	found, err := t.matches(t.path, always)
	if err != nil {
		return err
	}
	found = t.outermost(found)
	if !t.path.IsRoot() {
		t.removeAll(found)
	}
	if t.path.IsRoot() || len(found) > 0 && t.Root().Len() == 0 {
		t.DeleteAs(c.Spec.Event)
	}
	c.Reply.Int(len(found))
	return nil
}

// removeAll takes matches in the order of the document. It removes the last first, and neighbours together.
func (t *target) removeAll(found []match) {
	run := 0
	for i, m := range slices.Backward(found) {
		run++
		if i == 0 || !follows(m.at, found[i-1].at) {
			t.Remove(m.at, run)
			run = 0
		}
	}
}

// follows reports whether one address is the next after another, in the same container.
func follows(next, at json.Address) bool {
	last := len(at) - 1
	return len(next) == len(at) && next[last] == at[last]+1 && slices.Equal(next[:last], at[:last])
}

func reset(c *command.Call) error {
	if len(c.Args) > 2 {
		return c.ErrArity()
	}
	t, err := openExisting(c, c.Args)
	if err != nil {
		return err
	}
	found, err := t.matches(t.path, func(v json.Value) bool { return v.Len() > 0 || v.Kind().IsNumeric() && v.Float() != 0 })
	if err != nil {
		return err
	}
	found = t.outermost(found)
	c.Reply.Int(len(found))
	return t.each(found, func(i int) error {
		if found[i].kind.IsNumeric() {
			return t.Set(found[i].at, json.NewInt(0))
		}
		return t.Set(found[i].at, json.Empty(found[i].kind))
	})
}
