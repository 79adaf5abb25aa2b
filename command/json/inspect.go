package json

import (
	"cmp"

	"gridis/command"
	"gridis/query/jsonpath"
	"gridis/resp"
	"gridis/store/json"
)

// An inspection is a command that tells something of each value of one kind.
// Redis's differ in which faults they answer with a null. Those have a nil error here.
type inspection struct {
	kind  json.Kind
	write func(*command.Call, json.Value)
	// noKey is for a JSONPath, and the others for a dotted path.
	noKey, noPath, otherKind error
}

var (
	stringLength = inspection{json.String, writeTextLength, errNoKey, errNoPath, errExpected + "string"}
	arrayLength  = inspection{json.Array, writeLength, errNoKey, errNoPath, errNoArray}
	objectLength = inspection{json.Object, writeLength, errNoObject, nil, errExpected + "object"}
	memberNames  = inspection{json.Object, writeNames, errNoKey, nil, errNoObject}
)

func (in inspection) run(c *command.Call) error {
	t, err := open(c, c.Args)
	if err != nil {
		return err
	}
	if !t.Exists() && !t.path.Legacy {
		return in.noKey
	}
	if !t.Exists() {
		c.Reply.Null()
		return nil
	}
	values, err := t.values()
	switch {
	case err != nil:
		return err
	case t.path.Legacy && len(values) == 0:
		c.Reply.Null()
		return in.noPath
	case t.path.Legacy && values[0].Kind() != in.kind:
		return in.otherKind
	}
	return t.reply(values, func(c *command.Call, v json.Value) error {
		if v.Kind() == in.kind {
			in.write(c, v)
		} else {
			c.Reply.Null()
		}
		return nil
	})
}

func writeTextLength(c *command.Call, v json.Value) { c.Reply.Int(len(v.Text())) }

func writeLength(c *command.Call, v json.Value) { c.Reply.Int(v.Len()) }

func writeNames(c *command.Call, v json.Value) {
	c.Reply.Array(v.Len())
	for member := v.Items(0); member.Next(); {
		c.Tx.Work(1)
		c.Reply.Bulk(member.Name)
	}
}

func kind(c *command.Call) error {
	t, err := open(c, c.Args)
	if err != nil {
		return err
	}
	var values []json.Value
	if t.Exists() {
		values, err = t.values()
	}
	if c.Reply.Protocol == resp.RESP3 {
		c.Reply.Array(1)
	}
	if err != nil || !t.Exists() || t.path.Legacy && len(values) == 0 {
		c.Reply.Null()
		return err
	}
	return t.reply(values, func(c *command.Call, v json.Value) error {
		c.Reply.String(v.Kind().String())
		return nil
	})
}

func memory(c *command.Call) error {
	const bytesPerStep = 16
	t, err := open(c, c.Args)
	switch {
	case err != nil:
		return err
	case !t.Exists() && t.path.Legacy:
		c.Reply.Int(0)
		return nil
	case !t.Exists():
		c.Reply.Array(0)
		return nil
	}
	return t.replyMeasures(func(s *jsonpath.Search, v json.Value) (json.Value, error) {
		size := v.Size()
		s.Spend(size / bytesPerStep)
		return json.NewInt(int64(size)), nil
	})
}

// replyMeasures answers with a figure for each value at the path, whose cost measure counts against the search.
func (t *target) replyMeasures(measure func(*jsonpath.Search, json.Value) (json.Value, error)) error {
	s := t.search()
	values, err := valuesAt(t.Tx(), &s, t.path)
	for i := 0; i < len(values) && err == nil; i++ {
		values[i], err = measure(&s, values[i])
		err = cmp.Or(err, s.Err())
	}
	if err != nil {
		return err
	}
	return t.reply(values, writeExpanded)
}
