package stream

import "gridis/command"

func length(c *command.Call) error {
	s, err := open(c)
	if err != nil {
		return err
	}
	c.Reply.Int(s.Len())
	return nil
}

func rangeForward(c *command.Call) error { return readRange(c, c.Args[1], c.Args[2], false) }

func rangeBackward(c *command.Call) error { return readRange(c, c.Args[2], c.Args[1], true) }

func readRange(c *command.Call, start, end []byte, backward bool) error {
	low, high, err := parseInterval(start, end)
	if err != nil {
		return err
	}
	count, counted := int64(0), false
	o := command.ReadOptions(c.Args[3:])
	for o.More() {
		if counted = o.Accept("COUNT"); counted {
			count = o.Int()
		} else {
			o.Fail(command.ErrSyntax)
		}
	}
	if o.Err() != nil {
		return o.Err()
	}
	s, err := open(c)
	switch {
	case err != nil:
		return err
	case counted && count <= 0 && s.Exists():
		c.Reply.NullArray()
	case backward:
		list := command.Listing{Reply: c.Reply}
		for list.NextPass() {
			for m := range s.Backward(low, high) {
				if !listMessage(&list, m, count) {
					break
				}
			}
		}
	default:
		replyRange(c.Reply, &s, low, high, count)
	}
	return nil
}
