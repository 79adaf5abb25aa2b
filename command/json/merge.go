package json

import (
	"gridis/command"
	"gridis/store/json"
)

func merge(c *command.Call) error {
	t, patch, err := openWithValue(c, c.Args)
	if err != nil {
		return err
	}
	var found []match
	if t.Exists() {
		found, err = t.matches(t.path, always)
	}
	switch {
	case err != nil:
		return err
	case len(found) == 0: // as in Redis, the patch then keeps its nulls
		done, err := t.add(patch)
		replyDone(c, done)
		return err
	}
	c.Reply.OK()
	return c.Tx.Try(func() error {
		return t.each(found, func(i int) error { return t.merge(found[i].at, patch) })
	})
}

// merge changes only the members that a patch names.
func (t *target) merge(at json.Address, patch json.Value) (err error) {
	if patch.Kind() != json.Object || t.Root().At(at).Kind() != json.Object {
		return t.withoutNulls(patch, func(v json.Value) error { return t.Set(at, v) })
	}
	for member := patch.Items(0); err == nil && member.Next(); {
		t.Tx().Work(1)
		position, old := t.Root().At(at).Member(member.Name)
		switch exists, removes := old.Kind() != json.Missing, member.Value.Kind() == json.Null; {
		case exists && removes:
			t.Remove(at.Child(position), 1)
		case exists:
			err = t.merge(at.Child(position), member.Value)
		case !removes:
			err = t.withoutNulls(member.Value, func(v json.Value) error { return t.AddMember(at, member.Name, v) })
		}
	}
	return err
}

// withoutNulls gives write what a patch makes of nothing.
func (t *target) withoutNulls(patch json.Value, write func(json.Value) error) error {
	if patch.Kind() != json.Object {
		return write(patch)
	}
	defer t.Tx().Repay(t.Tx().Borrowed())
	b := json.NewBuilder(t.Tx(), patch.Size())
	addWithoutNulls(&b, patch)
	v, err := b.Value()
	if err != nil {
		return err
	}
	return write(v)
}

func addWithoutNulls(b *json.Builder, v json.Value) {
	if v.Kind() != json.Object {
		b.Add(v)
		return
	}
	b.Begin(json.Object)
	for member := v.Items(0); member.Next(); {
		if member.Value.Kind() != json.Null {
			b.Name(member.Name)
			addWithoutNulls(b, member.Value)
		}
	}
	b.End()
}
